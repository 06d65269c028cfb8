// Package manual_test keeps the README and docs true to the code.
package manual_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	project = os.DirFS("../../..")
	goBlock = regexp.MustCompile("(?s)```go\r?\n(.*?)```")
	block   = regexp.MustCompile("(?s)```.*?```")
	link    = regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`)
	heading = regexp.MustCompile(`(?m)^#+ ([^\r\n]*)`)
	markup  = regexp.MustCompile(`[^\pL\pN _-]`)
)

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := fs.ReadFile(project, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func pages(t *testing.T) []string {
	t.Helper()
	docs, err := fs.Glob(project, "docs/*.md")
	if err != nil || len(docs) == 0 {
		t.Fatalf("found no docs: %v", err)
	}
	return append(docs, "README.md")
}

func withoutLayout(code string) string { return strings.Join(strings.Fields(code), " ") }

func TestGoBlocksAreExcerptsOfCompiledCode(t *testing.T) {
	var sources []string
	err := fs.WalkDir(project, ".", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".go" {
			sources = append(sources, withoutLayout(read(t, name)))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range pages(t) {
		for _, match := range goBlock.FindAllStringSubmatch(read(t, page), -1) {
			excerpt := withoutLayout(match[1])
			if !slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, excerpt) }) {
				t.Errorf("%s: no Go file holds\n%s", page, match[1])
			}
		}
	}
}

func anchors(page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(block.ReplaceAllString(page, ""), -1) {
		names = append(names, strings.ReplaceAll(strings.ToLower(markup.ReplaceAllString(match[1], "")), " ", "-"))
	}
	return names
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(block.ReplaceAllString(read(t, page), ""), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = path.Join(path.Dir(page), match[1])
			}
			if _, err := fs.Stat(project, target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
	}
}
