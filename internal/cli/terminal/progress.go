package terminal

import (
	"fmt"
	"io"
	"strings"
	"time"
)

const (
	// quietStart keeps the bar out of runs that are over at once.
	quietStart = 500 * time.Millisecond
	frameTime  = 80 * time.Millisecond
	barWidth   = 30
	clearLine  = "\r\x1b[K"
)

// Progress draws a bar on a terminal, and nothing elsewhere.
type Progress struct {
	w         io.Writer
	nextFrame time.Time
	drawn     bool
}

// NewProgress returns a bar that appears once a run has gone on for a moment.
func NewProgress(w io.Writer) *Progress {
	if !Is(w) {
		w = io.Discard
	}
	return &Progress{w: w, nextFrame: time.Now().Add(quietStart)}
}

// Update redraws the bar if it is time to.
func (p *Progress) Update(done, total int) {
	if now := time.Now(); total > 0 && now.After(p.nextFrame) {
		filled := barWidth * done / total
		bar := strings.Repeat("=", filled) + strings.Repeat(" ", barWidth-filled)
		_, _ = fmt.Fprintf(p.w, "%s[%s] %d/%d", clearLine, bar, done, total)
		p.nextFrame = now.Add(frameTime)
		p.drawn = true
	}
}

// Clear removes the bar.
func (p *Progress) Clear() {
	if p.drawn {
		_, _ = io.WriteString(p.w, clearLine)
		p.drawn = false
	}
}
