package folder

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/edgesched/edgesched/prioritize/internal/modtime"
)

// A move to another file system cannot link, and so copies.
func TestCopyKeepsContentAndTime(t *testing.T) {
	for _, year := range []int{2019, 2400} {
		root, err := os.OpenRoot(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = root.Close() }()
		errWrite := errors.Join(root.WriteFile("a", []byte("80 kV"), 0o600), modtime.Set(root, "a", time.Date(year, 6, 1, 0, 0, 0, 0, time.UTC)))
		f, l, _ := scan(t, root.Name())
		file, err := f.Open(l.Files[0])
		if err := errors.Join(errWrite, err); err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		draft, err := file.copy(t.Context(), root, "b")
		defer draft.Discard()
		if info, _ := root.Stat("b"); err != nil || !file.matches(info) || !file.isCopiedTo(t.Context(), root, "b") {
			t.Errorf("%d: got %v, %v", year, info, err)
		}
	}
}
