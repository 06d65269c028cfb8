package atomicfile_test

import (
	"errors"
	"os"
	"syscall"
	"testing"

	"github.com/edgesched/edgesched/internal/atomicfile"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q, with the error %v; want %q", path, got, err, want)
	}
}

func TestAWriteThatFailsHalfwayChangesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("old", []byte("kept"), 0o600))
	// A limit on the size of files stands in for a full disk.
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	overOld, overNone := atomicfile.Write("old", make([]byte, 2<<20)), atomicfile.Write("new", make([]byte, 2<<20))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))

	if files, _ := os.ReadDir("."); !errors.Is(overOld, syscall.EFBIG) || overNone == nil || len(files) != 1 {
		t.Errorf("the errors are %v and %v, and the files %v", overOld, overNone, files)
	}
	wantFile(t, "old", "kept")
}

func TestLinksAndPermissionsStay(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, errors.Join(os.WriteFile("private", nil, 0o600), os.Symlink("private", "link"), atomicfile.Write("link", []byte("new"))))
	wantFile(t, "private", "new")
	if info, err := os.Stat("private"); err != nil || info.Mode() != 0o600 {
		t.Errorf("got %v and the error %v", info, err)
	}
}

func TestAPipeIsWrittenInPlace(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, syscall.Mkfifo("pipe", 0o600))
	written := make(chan error)
	go func() { written <- atomicfile.Write("pipe", []byte("through")) }()
	wantFile(t, "pipe", "through")
	must(t, <-written)
	if info, err := os.Stat("pipe"); err != nil || info.Mode().IsRegular() {
		t.Errorf("the pipe was replaced; error: %v", err)
	}
}

func TestARedirectedStandardOutputKeepsWhatWasPrinted(t *testing.T) {
	t.Chdir(t.TempDir())
	file, err := os.Create("out")
	must(t, err)
	stdout := os.Stdout
	os.Stdout = file
	_, err = file.WriteString("table,")
	err = errors.Join(err, atomicfile.Write("out", []byte("csv")), file.Close())
	os.Stdout = stdout
	must(t, err)
	wantFile(t, "out", "table,csv")
}
