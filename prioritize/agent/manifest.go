package agent

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
	"github.com/edgesched/edgesched/prioritize/agent/internal/ledger"
	"github.com/edgesched/edgesched/prioritize/internal/durable"
	"github.com/edgesched/edgesched/prioritize/internal/names"
)

var (
	manifestStart = regexp.MustCompile(`^($|\\?[0-9a-f]{64} )`)
	// sha256sum escapes these in a name, and then starts the line with a backslash.
	manifestEscapes   = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`)
	manifestUnescapes = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r")
	manifestLine      = regexp.MustCompile(`^(\\?)([0-9a-fA-F]{64}) [ *]([^\r]+)$`)
)

// versions returns the delivery of each version of each file, and its path in a gateway's
// store or a restored folder.
func (a *Agent) versions(ctx context.Context) (all []ledger.Delivery, paths []string, err error) {
	all, err = a.ledger.All()
	for i, d := range all {
		if !d.SHA256.IsZero() {
			continue
		}
		if original, err := a.folder.Open(d.Entry); err == nil { // A record of version 1 has no digest.
			all[i].SHA256, _ = folder.Digest(ctx, original, d.Size)
			original.Close()
		}
	}
	return all, pathsOf(all), err
}

func pathsOf(deliveries []ledger.Delivery) []string {
	var versions []names.Version
	for _, d := range deliveries {
		versions = append(versions, names.Version{Name: cmp.Or(d.Stored, d.Name), SHA256: d.SHA256.Hex()})
	}
	return names.Assign(versions)
}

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

// writeManifest replaces the manifest all at once, unless there is nothing to list.
func (a *Agent) writeManifest() error {
	name := a.opts.ManifestFile
	if name == "" {
		return nil
	}
	deliveries, paths, err := a.versions(context.Background())
	if err != nil || len(deliveries) == 0 {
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
	for i, d := range deliveries {
		if d.SHA256.IsZero() {
			a.opts.Logger.Warn("the manifest leaves out a file whose digest was never recorded", "file", d.Name)
			continue
		}
		escaped, flag := manifestEscapes.Replace(paths[i]), ""
		if escaped != paths[i] {
			flag = `\`
		} else if escaped == "-" { // That would mean standard input.
			escaped = "./-"
		}
		fmt.Fprintf(lines, "%s%s  %s\n", flag, d.SHA256.Hex(), escaped)
	}
	if err := lines.Flush(); err != nil {
		return err
	}
	return draft.Commit(filepath.Base(name), (*os.Root).Rename)
}

// A Manifest maps the path of each version of each file to its SHA-256 in hex.
type Manifest map[string]string

// ReadState returns the manifest of a stream from the state of an agent that is not running.
func ReadState(stateDir, stream string) (Manifest, error) {
	l, err := ledger.Open(filepath.Join(stateDir, ledgerFile), ledger.Route{Stream: stream, Moved: true, Used: true})
	if err != nil {
		return nil, fmt.Errorf("agent: state: %w", err)
	}
	m := Manifest{}
	deliveries, err := l.All()
	for i, path := range pathsOf(deliveries) {
		if digest := deliveries[i].SHA256; !digest.IsZero() {
			m[path] = digest.Hex()
		}
	}
	return m, errors.Join(err, l.Close())
}

// ReadManifest reads a file as [Options.ManifestFile] or sha256sum writes it.
func ReadManifest(name string) (Manifest, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("agent: manifest: %w", err)
	}
	defer func() { _ = file.Close() }()
	m, lines := Manifest{}, bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	for number := 1; lines.Scan(); number++ {
		switch fields := manifestLine.FindStringSubmatch(lines.Text()); {
		case fields != nil && fields[1] != "":
			fields[3] = manifestUnescapes.Replace(fields[3])
			fallthrough
		case fields != nil:
			m[strings.TrimPrefix(fields[3], "./")] = strings.ToLower(fields[2])
		case strings.TrimSpace(lines.Text()) != "":
			return nil, fmt.Errorf("agent: %s: line %d: want a SHA-256, two spaces and a name", name, number)
		}
	}
	if err := lines.Err(); err != nil || len(m) == 0 {
		return nil, fmt.Errorf("agent: %s: %w", name, cmp.Or(err, errors.New("it lists no file")))
	}
	return m, nil
}
