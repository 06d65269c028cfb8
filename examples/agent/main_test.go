package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/png"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgesched/edgesched/prioritize/agent"
	"github.com/edgesched/edgesched/prioritize/gateway"
	"github.com/edgesched/edgesched/prioritize/replay"
)

// asProgram makes the test binary act as the program, so that it can be killed.
const asProgram = "EDGESCHED_TEST_AS_AGENT"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// micrographs returns a folder of noisy images with a dark band, and their contents.
func micrographs(t *testing.T, count int) (dir string, content map[string][]byte) {
	dir, content = t.TempDir(), map[string][]byte{}
	random := rand.New(rand.NewPCG(1, 1))
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	for i := range count {
		img := image.NewGray(image.Rect(0, 0, 96, 96))
		for at := range img.Pix {
			if img.Pix[at] = uint8(random.IntN(30)); at > len(img.Pix)/2 {
				img.Pix[at] += 100
			}
		}
		var file bytes.Buffer
		must(t, encoder.Encode(&file, img))
		name := filepath.Join(fmt.Sprint("grid", i/50), fmt.Sprint(i%50, ".png"))
		content[name] = file.Bytes()
		must(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o777))
		must(t, os.WriteFile(filepath.Join(dir, name), file.Bytes(), 0o666))
	}
	return dir, content
}

// frames returns a folder of raw 16-bit images of about 12 kB, and their contents.
func frames(t *testing.T, count int) (dir string, content map[string][]byte) {
	dir, content = t.TempDir(), map[string][]byte{}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range count {
		name := filepath.Join(fmt.Sprint("grid", i/50), fmt.Sprint(i%50, ".raw"))
		for at := range 6000 {
			content[name] = binary.LittleEndian.AppendUint16(content[name], uint16(1000+at/4+random.IntN(20)))
		}
		must(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o777))
		must(t, os.WriteFile(filepath.Join(dir, name), content[name], 0o666))
	}
	return dir, content
}

// serve returns the flags for sending to a handler.
func serve(t *testing.T, h http.Handler) []string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return []string{"-url", server.URL, "-state", t.TempDir(), "-settle", "10ms"}
}

func want(t *testing.T, args []string, signals chan os.Signal, status int, words ...string) {
	t.Helper()
	var stdout, stderr strings.Builder
	got := run(args, signals, &stdout, &stderr)
	output := stdout.String() + stderr.String()
	if got != status || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(output, w) }) {
		t.Errorf("%q: want status %d and %q, got %d and:\n%s", args, status, words, got, output)
	}
}

func TestOnce(t *testing.T) {
	dir, content := micrographs(t, 3)
	store, traceFile := t.TempDir(), filepath.Join(t.TempDir(), "trace.csv")
	g, err := gateway.New(store, &gateway.Options{User: "scope", Password: "secret", Tags: []string{"tem"}})
	must(t, err)
	t.Cleanup(func() { must(t, g.Close()) })
	base := append(serve(t, g), "-once", "-tag", "tem")
	with := func(flags ...string) []string { return slices.Concat(base, flags, []string{dir}) }

	t.Setenv("EDGESCHED_USER", "")
	want(t, with("-stream", "monday"), nil, 1, "both a user name and a password", "EDGESCHED_USER")
	t.Setenv("EDGESCHED_USER", "scope")
	t.Setenv("EDGESCHED_PASSWORD", "wrong")
	want(t, with("-stream", "monday"), nil, 1, "password", "left: 3")
	t.Setenv("EDGESCHED_PASSWORD", "secret")
	want(t, with("-tag", ""), nil, 1, "wants a tag")
	want(t, with("-include", "{0,7}.PNG, **/1.png", "-cores", "2", "-threshold", "30", "-policy", "FIFO", "-trace", traceFile), nil, 0, "stream monday", "delivered: 2 (2 shrunk)", " kB as ", "not included: 1")
	want(t, with("-cores", "0", "-uplink", "50Mbps", "-verbose"), nil, 0, "delivered: 3 (0 shrunk)", "file=grid0/2.png") // Two follow their lossy copies.
	want(t, with(), nil, 0, "delivered: 0", "earlier: 3")

	name := filepath.Join("grid0", "1.png")
	if stored, err := os.ReadFile(filepath.Join(store, "monday", name)); !bytes.Equal(stored, content[name]) {
		t.Errorf("%s is not stored as it was: %v", name, err)
	}
	text, err := os.ReadFile(traceFile)
	must(t, err)
	if trace, err := replay.Read(bytes.NewReader(text)); len(trace) != 2 {
		t.Errorf("got the trace %v, %v", trace, err)
	}
}

func TestOnceEndsWhenTheGatewayStaysDown(t *testing.T) {
	t.Parallel()
	dir, _ := micrographs(t, 1)
	down := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	want(t, append(serve(t, down), "-once", "-patience", "1ms", dir), nil, 1, "kept failing", "left: 1")
}

func TestSignals(t *testing.T) {
	dir, _ := micrographs(t, 1)
	terminate := os.Kill // Whatever is not an interrupt.
	for _, c := range []struct {
		flag    string
		signals []os.Signal
		status  int
		words   string
	}{
		{"-once=false", []os.Signal{os.Interrupt}, 0, "delivered: 1"},
		{"-settle=1h", []os.Signal{os.Interrupt, os.Interrupt}, 1, "stopped before"},
		{"-settle=1h", []os.Signal{terminate}, 0, "delivered: 0"},
	} {
		signals := make(chan os.Signal, 2)
		for _, s := range c.signals {
			signals <- s
		}
		accept := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"result":"OK!"}`) })
		want(t, append(serve(t, accept), c.flag, dir), signals, c.status, c.words)
	}
}

func TestBadFlags(t *testing.T) {
	want(t, []string{"-h"}, nil, 0, "Usage", "-uplink RATE")
	want(t, nil, nil, 2, "-url is required", "-state is required", "name the folder")
	want(t, []string{"-restore", "x", "-url", "http://127.0.0.1:1"}, nil, 2, "needs -url s3://")
	want(t, []string{"-restore", "x", "-url", "s3://lab"}, nil, 2, "needs -stream")
	base, dir := serve(t, http.NotFoundHandler()), t.TempDir()
	for flags, words := range map[string]string{
		"-cores -1":                   "-cores",
		"-uploads 0":                  "-uploads",
		"-uplink fast":                "-uplink",
		"-uplink -1Mbps":              "uplink",
		"-policy best":                "adaptive",
		"-include [":                  "pattern",
		"-stream a/b":                 "stream",
		"-url host:80":                "URL",
		"-threshold 0":                "-threshold",
		"-cores 0 -trace t.csv":       "-trace",
		"-operator zip":               "lossless, floodfill or none",
		"-operator none -threshold 9": "-threshold goes only",
		"-exec go -operator none":     "-exec is the operator",
		"-exec no-such-program":       "not found",
		"-exec-suffix .gz":            "only with -exec",
		"-delete -threshold 30":       "every bit",
		"-move-to x -exec go":         "every bit",
		"-delete -move-to x":          "not both",
		"-delete-after 1h":            "only with -delete",
		"-delete -delete-after -1h":   "DeleteAfter is -1h",
		"-metrics 9091":               "HOST:PORT",
		"-urgent [":                   "pattern",
		"-ca main.go":                 "no certificate",
		"-url s3://bucket -tag a":     "-tag is for a gateway",
		"-include *.png,!holes.png":   "-exclude",
		"-exclude *.{png,tif":         "not a pattern",
		"-exclude a,,b":               "not a pattern",
		"-last /done":                 "from within",
		"-restore x":                  "-settle is for sending",
		"extra":                       "unexpected argument",
	} {
		want(t, slices.Concat(base, strings.Fields(flags), []string{dir}), nil, 2, words)
	}
	want(t, append(base, filepath.Join(dir, "absent")), nil, 1, "absent")
}

func TestProgress(t *testing.T) {
	// Of the 90 MB, 10 MB travel as 5 MB, of which 1 MB is sent. At that ratio, 44 MB are left.
	const line = "1 done, 6 left (88.0 MB, 44s), 8.0 Mbps: 20% of å b.tif"
	slower, eraser := strings.NewReplacer(" 8.0", " 4.0", "44s", "1m28s").Replace(line), "\r"+strings.Repeat(" ", len(line))+"\r"
	for isTerminal, want := range map[bool]string{
		false: line + "\nagent: a b\n",
		true:  line + eraser + "agent: a b\n" + line + eraser + slower,
	} {
		var out strings.Builder
		p, start := progress{console: &console{out: &out, isTerminal: isTerminal}}, time.Now()
		speed := newSpeedometer(start)
		stats := agent.Stats{Delivered: 1, Settling: 2, Waiting: 3, Uploading: 1, SentBytes: 2e6, BacklogBytes: 90e6}
		transfers := []agent.Transfer{{Name: "run/å\nb.tif", OriginalSize: 10e6, Size: 5e6, Sent: 1e6}}
		p.show(newStatus(stats, transfers, speed, start.Add(2*time.Second)))
		program.Say(p.console, "a\x1bb")
		p.show(newStatus(stats, transfers, speed, start.Add(4*time.Second)))
		if out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	}
}

// It only parses, so that no request is made even if the rule breaks.
func TestCredentialsLeaveTheMachineUnencryptedOnlyIfAsked(t *testing.T) {
	for _, name := range []string{"EDGESCHED_USER", "EDGESCHED_PASSWORD", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"} {
		t.Setenv(name, "secret")
	}
	for url, safe := range map[string]bool{
		"http://127.0.0.1:1": true, "http://[::1]:1": true, "http://LocalHost": true, "https://lab.invalid": true,
		"http://lab.invalid": false, "HTTP://localhost.invalid": false, "http://192.0.2.1": false,
	} {
		t.Setenv("AWS_ENDPOINT_URL_S3", url)
		for _, to := range []string{url, "s3://lab"} {
			for _, insecure := range []bool{false, true} {
				_, err := parseFlags([]string{"-url", to, "-state", "s", fmt.Sprint("-insecure=", insecure), "folder"}, io.Discard)
				if (err == nil) != (safe || insecure) || err != nil && !strings.Contains(err.Error(), "-insecure") {
					t.Errorf("%s at %s, insecure %t: got %v", to, url, insecure, err)
				}
			}
		}
	}
}
