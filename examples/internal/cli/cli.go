// Package cli gives the programs one way to take flags, report errors and exit.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"unicode"
)

// Interruptible returns a context that the first signal to stop ends. A second
// one kills the process.
func Interruptible() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx
}

// ErrInterrupted is the end of an [Interruptible] context, in a user's words.
var ErrInterrupted error = interrupted{}

type interrupted struct{}

func (interrupted) Error() string { return "interrupted" }
func (interrupted) Unwrap() error { return context.Canceled }

// Await returns what work does, or ErrInterrupted as soon as ctx ends. It is for
// work that cannot be stopped, and that can be left running while the program exits.
func Await[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var (
		result, none T
		err          error
	)
	done := make(chan struct{})
	go func() {
		defer close(done)
		result, err = work()
	}()
	select {
	case <-done:
		return result, err
	case <-ctx.Done():
		return none, ErrInterrupted
	}
}

// Parse parses args and prints nothing, unless they ask for help.
func Parse(flags *flag.FlagSet, args []string, usage string, help io.Writer) error {
	flags.SetOutput(io.Discard)
	err := flags.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprint(help, usage)
		flags.SetOutput(help)
		flags.PrintDefaults()
	}
	return err
}

// A Program is a program's name.
type Program string

// Run does the work unless the flags were at fault, and returns the exit
// status: 2 for bad flags, and 1 if the work failed.
func (p Program) Run(stderr io.Writer, flagsErr error, work func() error) int {
	if errors.Is(flagsErr, flag.ErrHelp) {
		return 0
	}
	if flagsErr != nil {
		p.Say(stderr, flagsErr.Error())
		p.Say(stderr, "-help lists the flags")
		return 2
	}
	err := work()
	if err == nil {
		return 0
	}
	if p.Say(stderr, err.Error()); errors.Is(err, errOverwrite) {
		return 2
	}
	return 1
}

// Say prints a message, cut to what a person will read.
func (p Program) Say(stderr io.Writer, message string) {
	const maxLines, maxWidth = 12, 1000
	prefix := string(p) + ": "
	lines := strings.Split(strings.TrimPrefix(message, prefix), "\n")
	if len(lines) > maxLines {
		lines = append(lines[:maxLines-1], fmt.Sprintf("and %d more", len(lines)-maxLines+1))
	}
	for _, line := range lines {
		runes := []rune(Printable(line))
		if len(runes) > maxWidth {
			runes = append(runes[:maxWidth], '…')
		}
		fmt.Fprintln(stderr, prefix+string(runes))
	}
}

// Printable keeps control characters, which a name may hold, from the terminal.
func Printable(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}
