package main

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"unicode"

	"github.com/edgesched/edgesched/prioritize/floodfill"
	"github.com/edgesched/edgesched/prioritize/lossless"
	"github.com/edgesched/edgesched/prioritize/operator"
)

func (s *settings) newOperator() (operator.Operator, error) {
	switch {
	case s.given["exec"]:
		return s.command, nil
	case s.operator == "lossless":
		return lossless.Operator{Standard: s.toS3()}, nil
	case s.operator == "floodfill":
		return floodfill.Operator{Threshold: uint16(s.threshold)}, nil
	case s.operator == "none":
		return nil, nil
	}
	return nil, fmt.Errorf("-operator: want lossless, floodfill or none, not %q", s.operator)
}

// parseCommand splits a line at spaces outside quotes, and checks that its program exists.
// A backslash is an ordinary character, as in a Windows path.
func parseCommand(line string) (args []string, err error) {
	var word strings.Builder
	var quote rune
	quoted := false
	for _, r := range line + " " {
		switch {
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote, quoted = r, true
		case quote == 0 && strings.ContainsRune("|<>;&", r):
			return nil, fmt.Errorf("no shell runs it, so %c has no meaning; put it in quotes, or write a script", r)
		case quote != 0 || !unicode.IsSpace(r):
			word.WriteRune(r)
		case quoted || word.Len() > 0:
			args, quoted = append(args, word.String()), false
			word.Reset()
		}
	}
	switch {
	case quote != 0:
		return nil, fmt.Errorf("a %c is not closed", quote)
	case len(args) == 0:
		return nil, errors.New("want a command such as 'gzip -9'")
	}
	_, err = exec.LookPath(args[0])
	return args, err
}
