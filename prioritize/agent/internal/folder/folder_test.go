package folder

import (
	"cmp"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"testing/fstest"
)

func TestCompare(t *testing.T) {
	ordered := []string{"", "01.png", "1.png", "2.png", "10.png", "99999999999999999999998", "99999999999999999999999",
		"a/2", "a/10", "a.png", "A2", "a2", "a10", "B", "å"}
	for i, a := range ordered {
		for j, b := range ordered {
			if got := Compare(a, b); got != cmp.Compare(i, j) {
				t.Errorf("Compare(%q, %q) = %d", a, b, got)
			}
		}
	}
}

func TestCompareIsATotalOrder(t *testing.T) {
	const alphabet = "001 9aA/.\xff"
	random := rand.New(rand.NewPCG(1, 1))
	names := make([]string, 300)
	for i := range names {
		for range random.IntN(5) {
			at := random.IntN(len(alphabet))
			names[i] += alphabet[at : at+1]
		}
	}
	slices.SortFunc(names, Compare)
	for i, a := range names {
		for _, b := range names[i:] {
			if a != b && (Compare(a, b) >= 0 || Compare(b, a) <= 0) {
				t.Fatalf("%q and %q are out of order", a, b)
			}
		}
	}
}

func create(t *testing.T, names ...string) string {
	dir, tree := t.TempDir(), fstest.MapFS{}
	for _, name := range names {
		tree[name] = &fstest.MapFile{}
	}
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	return dir
}

func scan(t *testing.T, dir string, include ...string) (*Folder, *Listing, []string) {
	f, err := New(dir, include)
	if err != nil {
		t.Fatal(err)
	}
	l := f.Scan(t.Context())
	var names []string
	for _, e := range l.Files {
		names = append(names, e.Name)
	}
	slices.SortFunc(names, Compare)
	return f, l, names
}

func TestScanSelects(t *testing.T) {
	dir := create(t, "a.png", "b.TIF", "run/c.PNG", "run/d.txt",
		".hidden", ".git/e.png", "~$f.png", "g.png~", "h.png.TMP", "i.part", "Thumbs.db", "next.tmp/j.png")
	for _, c := range []struct{ include, want []string }{
		{nil, []string{"a.png", "b.TIF", "run/c.PNG", "run/d.txt"}},
		{[]string{"*"}, []string{"a.png", "b.TIF", "run/c.PNG", "run/d.txt"}},
		{[]string{"**", "*.*", "**/*.db"}, []string{"a.png", "b.TIF", "run/c.PNG", "run/d.txt"}},
		{[]string{"*.{part,txt}"}, []string{"i.part", "run/d.txt"}},
		{[]string{"*/*"}, []string{"run/c.PNG", "run/d.txt"}},
		{[]string{".*", "*.TMP", "thumbs.db"}, []string{".hidden", "h.png.TMP", "Thumbs.db"}},
		{[]string{".git/*", "*.tmp/*.png", "~*"}, []string{".git/e.png", "next.tmp/j.png", "~$f.png"}},
		{[]string{".git/*.txt", "*.png"}, []string{"a.png", "run/c.PNG"}},
		{[]string{".git/", "*.tmp/"}, []string{".git/e.png", "next.tmp/j.png"}},
		{[]string{"*/"}, []string{"run/c.PNG", "run/d.txt"}},
		{[]string{"*.png"}, []string{"a.png", "run/c.PNG"}},
		{[]string{"Run/*.txt", "*.tif"}, []string{"b.TIF", "run/d.txt"}},
	} {
		if _, _, got := scan(t, dir, c.include...); !slices.Equal(got, c.want) {
			t.Errorf("%q: got %q, want %q", c.include, got, c.want)
		}
	}
}

func TestAHiddenFolderIsTakenWholeAtAnyDepth(t *testing.T) {
	dir := create(t, ".raw/a", ".raw/b/c/d", ".raw/e.tmp", "run/.raw/f/g", "run/.other/.raw/h", "file/.raw")
	for pattern, want := range map[string][]string{
		".raw/":     {".raw/a", ".raw/b/c/d", "run/.raw/f/g"},
		"run/.raw/": {"run/.raw/f/g"},
		".raw/b/":   {".raw/b/c/d"},
	} {
		if _, _, got := scan(t, dir, pattern); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", pattern, got, want)
		}
	}
}

func TestHides(t *testing.T) {
	l := Listing{Unreadable: map[string]error{"a/b": os.ErrPermission}}
	for name, want := range map[string]bool{"a/b": true, "a/b/c/d": true, "a/bc": false, "a": false} {
		if l.Hides(name) != want {
			t.Errorf("Hides(%q) is not %v", name, want)
		}
	}
}
