package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

var (
	// A block, with the last name in backticks before it.
	block  = regexp.MustCompile("(?s)(?:`([^`\n]+)`:\\s+)?```(\\w+)\n(.*?)```")
	figure = regexp.MustCompile(`[0-9.]+`)
)

// withoutFigures lets simulated figures differ, as they may between processors.
func withoutFigures(text string) string {
	return strings.Join(strings.Fields(figure.ReplaceAllString(text, "#")), " ")
}

// TestTutorial follows the tutorial in one shell. It saves each block of YAML or Go
// under the name before it, runs each block of commands, and looks for each block of
// text in what they print.
func TestTutorial(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS == "windows" {
		t.Skip("the tutorial's commands need a Unix shell")
	}
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	// The home folder is a new one, but Go keeps its caches and settings.
	script := "set -e\nexport GOCACHE=$(go env GOCACHE) GOMODCACHE=$(go env GOMODCACHE) GOENV=$(go env GOENV)\n" +
		"export HOME=$TUTORIAL GOPATH=$TUTORIAL/go GOBIN=\n"
	var printed []string
	for _, match := range block.FindAllStringSubmatch(string(page), -1) {
		switch name, language, text := match[1], match[2], match[3]; language {
		case "yaml", "go":
			script += fmt.Sprintf("cat >>%s <<'END'\n%sEND\n", name, text)
		case "sh":
			script += regexp.MustCompile(`(?m)^(.*\S) +# exits with (\d).*$`).ReplaceAllString(text, `if $1; then false; else test $$? = $2; fi`)
		case "text":
			printed = append(printed, text)
		}
	}
	home := t.TempDir()
	shell := exec.CommandContext(t.Context(), "bash", "-c", script)
	shell.Dir, shell.Env = "../..", append(os.Environ(), "TUTORIAL="+home)
	out, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Logf("%s", out)
	for _, text := range printed {
		if !strings.Contains(withoutFigures(string(out)), withoutFigures(text)) {
			t.Errorf("the commands did not print\n%s", text)
		}
	}
	if pages, _ := filepath.Glob(filepath.Join(home, "*", "*.html")); len(pages) != 1 || len(printed) == 0 {
		t.Errorf("the tutorial shows %d outputs, and made the reports %v", len(printed), pages)
	}
}
