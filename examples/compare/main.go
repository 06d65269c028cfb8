// Compare runs placers on a scenario, or on many, and reports how they fare.
//
// With no arguments it generates a scenario like the Lapse paper's and prints a
// table. docs/experiments.md is its manual, and -help lists the flags.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"unicode"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop) // The first interrupt reports what is done; a second one kills.
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// run returns the exit status: 1 if anything failed, and 2 for bad flags.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	c, err := parseFlags(args, stdout)
	if errors.Is(err, flag.ErrHelp) {
		return 0
	}
	if err != nil {
		say(stderr, err.Error()+"\n-help lists the flags")
		return 2
	}
	if err := (&command{c, stdout, stderr}).run(ctx); err != nil {
		say(stderr, err.Error())
		return 1
	}
	return 0
}

// say prints a message, cut to what a person will read. Control characters, which
// a name in a file may hold, do not reach the terminal.
func say(stderr io.Writer, message string) {
	const maxLines, maxWidth = 12, 400
	lines := strings.Split(message, "\n")
	if len(lines) > maxLines {
		lines = append(lines[:maxLines-1], fmt.Sprintf("and %d more", len(lines)-maxLines+1))
	}
	for _, line := range lines {
		runes := []rune(strings.Join(strings.FieldsFunc(line, unicode.IsControl), " "))
		if len(runes) > maxWidth {
			runes = append(runes[:maxWidth], '…')
		}
		fmt.Fprintln(stderr, "compare:", string(runes))
	}
}
