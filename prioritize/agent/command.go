package agent

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"time"

	"github.com/edgesched/edgesched/prioritize/operator"
)

// declineStatus is the one with which test suites skip a test.
const declineStatus = 77

// secret matches the variables that hold credentials: the destination's, and a proxy's in its URL.
var secret = regexp.MustCompile(`(?is)^(EDGESCHED_(USER|PASSWORD)=|AWS_\w*(KEY|TOKEN)\w*=|\w*_PROXY=.*@)`)

// Command is an [operator.Operator] that runs a program, with no shell, from standard input
// to standard output. The program finds the file's name in EDGESCHED_NAME, and
// declines the file by exiting with status 77. It does not inherit the variables
// that hold credentials. Its CPU time counts as the operator's.
type Command struct {
	// Args are the program and its arguments.
	Args []string
	// Timeout bounds each run, after which the program is killed, on Unix with its
	// children. Zero means 10 minutes.
	Timeout time.Duration
	// Suffix, such as ".gz", is added to the name of the output.
	Suffix string

	_ struct{}
}

// Process implements [operator.Operator].
func (c Command) Process(ctx context.Context, dst io.Writer, src io.Reader) error {
	if len(c.Args) == 0 {
		return errors.New("the command is empty")
	}
	timeout := cmp.Or(c.Timeout, 10*time.Minute)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("killed after %v", timeout))
	defer cancel()

	call := operator.CallFrom(ctx)
	var complaint tail
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = src, dst, &complaint
	cmd.Env = append(slices.DeleteFunc(os.Environ(), secret.MatchString), "EDGESCHED_NAME="+call.Name)
	cmd.WaitDelay = 5 * time.Second // A child that it leaves behind may hold the pipes.
	isolate(cmd)
	err := cmd.Run()
	if state := cmd.ProcessState; state != nil {
		call.ExtraCPU += state.UserTime() + state.SystemTime()
		if state.ExitCode() == declineStatus {
			return operator.ErrDeclined
		}
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		_ = cmd.Cancel() // Those children may have ended by now.
	}
	if err != nil {
		return fmt.Errorf("%s: %w%s", c.Args[0], cmp.Or(context.Cause(ctx), err), complaint)
	}
	call.Suffix = c.Suffix
	return nil
}

// A tail is the end of what a program has written to standard error.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const length = 400
	all := append(*t, p...)
	*t = all[max(len(all)-length, 0):]
	return len(p), nil
}

func (t tail) String() string {
	if text := bytes.TrimSpace(t); len(text) > 0 {
		return ": " + string(text)
	}
	return ""
}
