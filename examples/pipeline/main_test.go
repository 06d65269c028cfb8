package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/edgesched/edgesched/prioritize/floodfill"
)

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestEveryImageArrivesRawOrFilledAsTheTableSays(t *testing.T) {
	const images = 24
	dir := filepath.Join(t.TempDir(), "run")
	var out strings.Builder
	if status := run(t.Context(), []string{"-images", fmt.Sprint(images), "-size", "64", "-uplink", "4Mbps", "-keep", dir}, &out, &out); status != 0 {
		t.Fatalf("exit %d: %s", status, &out)
	}
	for _, policy := range []string{"none", "random", "spline", "adaptive"} {
		shrunk := 0
		for n := range images {
			name := fmt.Sprintf("%d.png", n+1)
			raw, stored := read(t, dir, "images", name), read(t, dir, "store", policy, name)
			if bytes.Equal(stored, raw) {
				continue
			}
			shrunk++
			var filled bytes.Buffer
			if err := (floodfill.Operator{}).Process(t.Context(), &filled, bytes.NewReader(raw)); err != nil || policy == "none" || !bytes.Equal(stored, filled.Bytes()) {
				t.Errorf("%s/%s is not what was sent (error %v)", policy, name, err)
			}
		}
		if row := fmt.Sprintf(`(?m)^%s +%d +%d `, policy, images, shrunk); !regexp.MustCompile(row).MatchString(out.String()) {
			t.Errorf("no row matches %s in\n%s", row, &out)
		}
	}
}

func TestAViewIsDarkOnABarAndBrightInACell(t *testing.T) {
	for _, c := range []struct {
		x, y float64
		dark bool
	}{{0, 0, false}, {1.5, 0, true}, {-3, 0, false}, {1.5, 2.6, false}, {0.75, 1.3, true}, {0, -2.6, true}} {
		img := micrograph(8, c.x-0.5, c.y-0.5, rand.NewPCG(1, 2))
		if center := img.GrayAt(4, 4).Y; center < 30 != c.dark {
			t.Errorf("the view of (%v, %v) has %d at its center", c.x, c.y, center)
		}
	}
}

func TestExitStatus(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	stopped, stop := context.WithCancel(t.Context())
	stop()
	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{"-h"}, 0, "-policies"},
		{[]string{"spline"}, 2, "unexpected"},
		{[]string{"-images", "0"}, 2, "-images"},
		{[]string{"-size", "99999"}, 2, "-size"},
		{[]string{"-cores", "0"}, 2, "none"},
		{[]string{"-uplink", "0"}, 2, "-uplink"},
		{[]string{"-policies", "best"}, 2, `"best"`},
		{[]string{"-policies", "fifo,FIFO"}, 2, "twice"},
		{[]string{"-keep", scratch}, 1, "new folder"},
		{nil, 1, "canceled"},
	} {
		var out strings.Builder
		if status := run(stopped, c.args, &out, &out); status != c.status || !strings.Contains(out.String(), c.want) {
			t.Errorf("%q: got %d %q, want %d and %q", c.args, status, &out, c.status, c.want)
		}
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("%s is left behind", left[0].Name())
	}
}
