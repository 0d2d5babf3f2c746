package source

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/vpagen/vpagen/internal/child"
)

// A scope owns what a run must not leave behind: its children and its temporary files. Once its context has ended,
// the builds that still run can make no more of either.
type scope struct {
	ctx    context.Context
	cancel func()

	mutex sync.Mutex
	busy  sync.WaitGroup
	temp  string
}

// Context ends when the run is interrupted, or over.
func (s *scope) Context() context.Context { return s.ctx }

// Do calls work that writes files or starts a child, unless the run has ended. The run's end waits for it.
func (s *scope) Do(work func() error) error {
	s.mutex.Lock()
	if s.ctx.Err() != nil {
		s.mutex.Unlock()
		return context.Cause(s.ctx)
	}
	s.busy.Add(1)
	s.mutex.Unlock()
	defer s.busy.Done()
	return work()
}

// TempDir returns a new Canonical folder that only this user can read. It is removed when the run ends.
func (s *scope) TempDir() (folder string, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.ctx.Err() != nil {
		return "", context.Cause(s.ctx)
	}
	if s.temp == "" {
		if s.temp, err = os.MkdirTemp("", "vpagen-"); err != nil {
			return "", fmt.Errorf("%w; set TMPDIR to a folder that can be written", err)
		}
	}
	return os.MkdirTemp(Canonical(s.temp), "")
}

// Output runs a program until it ends, or ctx does, which must come from Context. Its temporary files are the run's.
func (s *scope) Output(ctx context.Context, program child.Command, args ...string) (stdout []byte, _ error) {
	temp, err := s.TempDir()
	if err != nil {
		return nil, err
	}
	program.Env = append(slices.Clone(program.Env), "TMPDIR="+temp)
	err = s.Do(func() (err error) {
		stdout, err = program.Output(ctx, args...)
		return err
	})
	return stdout, err
}

// Close stops what still runs, and removes the temporary files.
func (s *scope) Close() {
	s.mutex.Lock()
	s.cancel()
	s.mutex.Unlock()
	s.busy.Wait()
	_ = os.RemoveAll(s.temp) // best effort: it is in the temporary folder
}
