package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

type megabytes float64

func (m megabytes) String() string { return fmt.Sprintf("%.0f MB", float64(m)) }

type seconds float64

func since(began time.Time) seconds { return seconds(time.Since(began).Seconds()) }

func (s seconds) String() string {
	if s < 0.1 {
		return fmt.Sprintf("%.1f ms", 1000*float64(s))
	}
	return fmt.Sprintf("%.2f s", float64(s))
}

// A sample is one run of a program, from its start to its exit.
type sample struct {
	time seconds
	peak megabytes
	// cpu includes that of its children.
	cpu seconds
}

// run runs a program on a file as its stdin, and fails unless its stdout holds want that many times.
func (b *bench) run(stdin, want string, times int, program string, args ...string) sample {
	output := must(os.CreateTemp(b.folder, "stdout-"))
	defer func() { check(errors.Join(output.Close(), os.Remove(output.Name()))) }()
	input := must(os.Open(cmp.Or(stdin, os.DevNull)))
	defer input.Close()
	var stderr strings.Builder
	cmd := b.command(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, output, &stderr
	if err := cmd.Run(); err != nil {
		check(fmt.Errorf("%s: %w\n%.2000s", cmd, err, &stderr))
	}
	if got := countIn(output.Name(), want); got != times {
		check(fmt.Errorf("%s: it printed %q %d times, and not %d\n%.2000s", cmd, want, got, times, &stderr))
	}
	return sampleOf(cmd)
}

func countIn(file, text string) (count int) {
	f := must(os.Open(file))
	defer f.Close()
	for lines := bufio.NewScanner(f); lines.Scan(); {
		count += bytes.Count(lines.Bytes(), []byte(text))
	}
	return count
}

// command runs a program under the meter.
func (b *bench) command(program string, args ...string) *exec.Cmd {
	reading := must(os.CreateTemp(b.folder, "reading-"))
	check(reading.Close())
	cmd := exec.CommandContext(b.ctx, b.meter, append([]string{reading.Name(), program}, args...)...)
	cmd.Env = append(os.Environ(), "HOME="+b.folder) // for kubectl's cache
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

func sampleOf(finished *exec.Cmd) sample {
	var took, peak, cpu float64
	must(fmt.Sscan(string(must(os.ReadFile(finished.Args[1]))), &took, &peak, &cpu))
	return sample{seconds(took), megabytes(peak / 1e6), seconds(cpu)}
}
