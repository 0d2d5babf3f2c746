// Command meter is "meter FILE PROGRAM ARGS...". It runs the program, and writes
// its seconds, peak bytes and cpu seconds into the file.
// A child's peak memory starts at its
// parent's, so the parent has to be as small as this.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

func main() {
	cmd := exec.Command(os.Args[2], os.Args[3:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	began := time.Now()
	if err := cmd.Start(); err != nil {
		log.Fatal(err)
	}
	go func() { _ = cmd.Process.Signal(<-interrupts) }() // it may have ended by then
	if err := cmd.Wait(); err != nil {
		log.Fatal(err)
	}
	took, peak := time.Since(began), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	if err := os.WriteFile(os.Args[1], fmt.Appendln(nil, took.Seconds(), peak, cpu.Seconds()), 0o600); err != nil {
		log.Fatal(err)
	}
}
