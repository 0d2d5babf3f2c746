// Package cli holds what the two programs share: exit statuses, error printing and the version.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/internal/child"
	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/memory"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/suggest"
	"github.com/vpagen/vpagen/internal/version"
)

// The exit statuses besides 0.
const (
	StatusFailure = 1
	StatusUsage   = 2
)

// Exit is an error that sets the exit status. A nil Err prints nothing.
type Exit struct {
	Status int
	Err    error
}

func (e Exit) Error() string { return fmt.Sprintf("exit status %d: %v", e.Status, e.Err) }

// ErrReported fails a command that has printed its reasons.
var ErrReported error = Exit{Status: StatusFailure}

type usageError struct{ error }

// Usagef returns an error for a wrong command line.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// errInterrupted is the cause with which a signal ends a command's context.
var errInterrupted = errors.New("interrupted")

// Main sets the process up for reading repositories, and runs a program. The first signal ends the command's
// context, so that it stops in good order; a second one kills it.
func Main(run func(context.Context) int) {
	child.ForgetGit()
	memory.Enforce()
	kustomize.Limit()
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		// nohup has a program ignore the last.
		if s != syscall.SIGHUP || !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	go func() {
		<-signals
		signal.Stop(signals)
		cancel(errInterrupted)
	}()
	os.Exit(run(ctx))
}

// Run executes a program and returns its exit status. It prints an error once, without the usage text.
func Run(ctx context.Context, root *cobra.Command) int {
	root.SilenceErrors, root.SilenceUsage = true, true
	root.Version = version.String()
	root.SetVersionTemplate("{{.Name}} {{.Version}}\n")
	root.AddCommand(versionCommand())
	// Whatever fails before a command starts is cobra refusing the command line.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if _, wrongUsage := errors.AsType[usageError](err); wrongUsage || !started {
		message := finding.PrintableLines(strings.TrimSpace(err.Error()))
		output.Printf(root.ErrOrStderr(), "error: %s\nRun '%s --help' for usage.\n", message, cmd.CommandPath())
		return StatusUsage
	}
	status := StatusFailure
	if exit, ok := errors.AsType[Exit](err); ok {
		status, err = exit.Status, exit.Err
	}
	output.PrintFindings(root.ErrOrStderr(), finding.From(err))
	return status
}

// NoCommand is the Args of a root command: any argument is a misspelt command.
func NoCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			names = append(names, sub.Name())
		}
	}
	return fmt.Errorf("unknown command %q; %s", args[0], suggest.Fix(args[0], names))
}

// choice is a flag that takes one of a few words.
type choice struct {
	value   *string
	choices []string
}

// ChoiceFlag adds a flag that takes one of choices, by default the first.
func ChoiceFlag(cmd *cobra.Command, value *string, name, shorthand, usage string, choices ...string) {
	*value = choices[0]
	cmd.Flags().VarP(choice{value, choices}, name, shorthand, usage)
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.choices, "|") }

func (c choice) Set(text string) error {
	if !slices.Contains(c.choices, text) {
		return errors.New(suggest.Fix(text, c.choices))
	}
	*c.value = text
	return nil
}
