package cli

import (
	"sync/atomic"
	"time"
)

// ballast is never touched, so it takes no memory itself.
var ballast atomic.Pointer[[44 << 20]byte]

// DeferGC makes the collector wait for some more garbage, at any size of heap.
// Parsing makes little else, and a small heap is collected dozens of times a
// second. A run that is over at once is spared the collection that this starts.
func DeferGC() {
	time.AfterFunc(20*time.Millisecond, func() { ballast.Store(new([44 << 20]byte)) })
}
