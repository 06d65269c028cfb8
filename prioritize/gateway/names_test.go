package gateway

import (
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/edgesched/edgesched/prioritize/internal/names"
)

func TestSafePath(t *testing.T) {
	long := strings.Repeat
	for _, c := range []struct{ stream, name, want string }{
		{"s", "a/1.png", "s/a/1.png"},
		{"s", "/home/lab//./1.png", "s/home/lab/1.png"},
		{"s", `C:\scans\a.png`, "s/C%3A/scans/a.png"},
		{"s", `\\host\share\a.png`, "s/host/share/a.png"},
		{"s", "../x", "s/%2E%2E/x"},
		{"s", `a\..\..\x`, "s/a/%2E%2E/%2E%2E/x"},
		{"s", "prøve 5 µm/細胞 100%.png", "s/prøve 5 µm/細胞 100%.png"},
		{"s", "latin\xe5.png", "s/latin%E5.png"},
		{"s", "a\x00\n\x1b\u202e", "s/a%00%0A%1B%E2%80%AE"},
		{"s", `a:b*?"<>|`, "s/a%3Ab%2A%3F%22%3C%3E%7C"},
		{"s", "dot./space ", "s/dot%2E/space%20"},
		{"s", "nul/Con.tar.gz/COM¹/aux .png/console", "s/_nul/_Con.tar.gz/_COM¹/_aux .png/console"},
		{"s", ".edgesched/lock", "s/.edgesched/lock"},
		{"s", long("a", 251) + ".png", "s/" + long("a", 251) + ".png"},
		{"s", long("a", 252) + ".png", "s/" + long("a", 242) + "~807c9603.png"},
		{"s", long("細", 100) + ".png", "s/" + long("細", 80) + "~32597e83.png"},
		{"..", "a", "%2E%2E/a"},
		{".edgesched", "a", "%2Eedgesched/a"},
		{`a/b\c`, "a", "a%2Fb%5Cc/a"},
		{"2019-02-12T10:30", "a", "2019-02-12T10%3A30/a"},
	} {
		if parts, err := safePath(c.stream, c.name); err != nil || strings.Join(parts, "/") != c.want {
			t.Errorf("%q, %q: got %q, %v; want %q", c.stream, c.name, parts, err, c.want)
		}
	}
}

func FuzzSafePath(f *testing.F) {
	f.Add("s", `C:\..\nul. `)
	f.Add(".", strings.Repeat("é.", 200))
	f.Add(strings.Repeat(":", 100), "."+strings.Repeat("x", 254))
	f.Fuzz(func(t *testing.T, stream, name string) {
		parts, err := safePath(stream, name)
		if stream == "" || err != nil {
			return
		}
		if whole := strings.Join(parts, "/"); whole[0] == '.' || !fs.ValidPath(whole) || !filepath.IsLocal(whole) || len(parts) < 2 {
			t.Fatalf("got %q", parts)
		}
		for _, part := range parts {
			for taken := range 3 {
				if got := names.Beside(part, "0123abcd", taken); got != path.Base(got) || got != safePart(got) {
					t.Fatalf("%q is not safe", got)
				}
			}
		}
	})
}
