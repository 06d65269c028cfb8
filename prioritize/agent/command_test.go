package agent_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/edgesched/edgesched/prioritize/agent"
	"github.com/edgesched/edgesched/prioritize/agent/internal/cputime"
	call "github.com/edgesched/edgesched/prioritize/operator"
)

const commandCPU = 50 * time.Millisecond

func actAsCommand(args []string) int {
	switch args[0] {
	case "echo":
		text, _ := io.ReadAll(os.Stdin)
		fmt.Printf("%s|%s|%s|%s", text, args[1], os.Getenv("EDGESCHED_NAME"), os.Getenv("HTTP_PROXY"))
		fmt.Print(strings.Count(strings.Join(os.Environ(), ""), "hunter2"))
	case "decline":
		return 77
	case "fail":
		fmt.Fprint(os.Stderr, strings.Repeat("chatter ", 1000), "no such codec\n")
		return 3
	case "work":
		for used := time.Duration(0); used < commandCPU; {
			used += cputime.Measure(func() { _ = strings.Count(strings.Repeat("x", 1e6), "xy") })
		}
	case "start":
		child := exec.Command(os.Args[0], "hang")
		child.Stdout = os.Stdout
		_ = child.Run()
	case "hang":
		time.Sleep(time.Minute)
	}
	return 0
}

func runCommand(t *testing.T, timeout time.Duration, args ...string) (call.Call, string, error) {
	t.Setenv(roleVariable, "command")
	for _, name := range []string{"EDGESCHED_USER", "EDGESCHED_PASSWORD", "AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN", "HTTPS_PROXY", "all_proxy"} {
		t.Setenv(name, "http://me:hunter2@127.0.0.1:1")
	}
	t.Setenv("HTTP_PROXY", "127.0.0.1:1")
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	var output strings.Builder
	command := agent.Command{Args: append([]string{os.Args[0]}, args...), Timeout: timeout, Suffix: ".out"}
	report, err := call.Run(t.Context(), command, "run/$(a); b", &output, strings.NewReader("input"))
	return report, output.String(), err
}

func TestCommand(t *testing.T) {
	r := newRig(t, nil)
	report, output, err := runCommand(t, 0, "echo", "$HOME *")
	r.ok(err)
	equal(t, "input|$HOME *|run/$(a); b|127.0.0.1:10", output)
	equal(t, ".out", report.Suffix)

	_, _, err = runCommand(t, 0, "decline")
	r.wantError(err, call.ErrDeclined)
	_, _, err = runCommand(t, 0, "fail")
	r.wantError(err, nil, "status 3", "no such codec")
	equal(t, true, len(err.Error()) < 1000)
	r.wantError(agent.Command{}.Process(t.Context(), nil, nil), nil, "empty")

	report, _, err = runCommand(t, 0, "work")
	if err != nil || report.ExtraCPU < commandCPU*9/10 {
		t.Errorf("got %v of CPU time and %v, want %v", report.ExtraCPU, err, commandCPU)
	}
}

func TestCommandIsKilledWithItsChildren(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("only the program itself is killed")
	}
	start := time.Now()
	_, _, err := runCommand(t, 300*time.Millisecond, "start")
	newRig(t, nil).wantError(err, nil, "killed after 300ms")
	if time.Since(start) > 5*time.Second {
		t.Error("the child outlived it, and held its output open")
	}
}
