package agent

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/edgesched/edgesched/prioritize/internal/durable"
)

var (
	manifestStart = regexp.MustCompile(`^($|\\?[0-9a-f]{64} )`)
	// sha256sum escapes these in a name, and then starts the line with a backslash.
	manifestEscapes = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`)
)

// claimManifest makes sure that the manifest can be written, replaces nothing but
// another manifest, and is not sent itself.
func (a *Agent) claimManifest() (err error) {
	name := a.opts.ManifestFile
	if name == "" {
		return nil
	}
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file", name)
	}
	file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	start, err := io.ReadAll(io.LimitReader(file, 100))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if !manifestStart.Match(start) {
		return fmt.Errorf("%s is not a manifest, and would be replaced; name a new file", name)
	}
	if a.opts.ManifestFile, err = filepath.EvalSymlinks(name); err != nil {
		return err
	}
	return a.folder.Exclude(name)
}

// writeManifest replaces the manifest all at once.
func (a *Agent) writeManifest() error {
	name := a.opts.ManifestFile
	if name == "" {
		return nil
	}
	deliveries, err := a.ledger.All()
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(filepath.Dir(name))
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	draft, err := durable.NewDraft(root, "."+filepath.Base(name)+".new", 0o666)
	if err != nil {
		return err
	}
	defer draft.Discard()
	lines := bufio.NewWriter(draft)
	for _, d := range deliveries {
		digest := a.digestOf(context.Background(), d)
		if digest.IsZero() {
			a.opts.Logger.Warn("the manifest leaves out a file whose digest was never recorded", "file", d.Name)
			continue
		}
		escaped, flag := manifestEscapes.Replace(d.Name), ""
		if escaped != d.Name {
			flag = `\`
		} else if escaped == "-" { // That would mean standard input.
			escaped = "./-"
		}
		fmt.Fprintf(lines, "%s%x  %s\n", flag, digest[:], escaped)
	}
	if err := lines.Flush(); err != nil {
		return err
	}
	return draft.Commit(filepath.Base(name), (*os.Root).Rename)
}
