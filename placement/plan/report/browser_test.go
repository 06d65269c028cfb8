package report_test

import (
	"bytes"
	"context"
	"encoding/json"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/plan"
	"github.com/edgesched/edgesched/placement/plan/report"
	"github.com/edgesched/edgesched/placement/scenario"
)

// markup is a name that would show if the page took it for anything but text.
var markup = `</title></svg><img src="/fetched"><script>fetch("/fetched")</script>` + strings.Repeat("long", 20)

// town makes up a plan for a generated town, in which the first application has
// markup for every name and misses its SLA.
func town(t *testing.T, apps int) *plan.Plan {
	t.Helper()
	s, err := scenario.Generate(&scenario.GenerateOptions{Town: true, Applications: apps})
	if err != nil {
		t.Fatal(err)
	}
	p := small()
	p.Network, p.Applications, p.Notes = s.Network, nil, []string{markup}
	p.Network.Hosts[0].Name = markup
	p.MoreLoad, p.Surviving = &plan.Alternative{Holds: true, Bill: p.Bill}, &plan.Alternative{}
	for i, declared := range s.Applications {
		app, host := small().Applications[0], p.Network.Hosts[i].Name
		app.Name, app.Sources, app.Assignments[0].Host = declared.Name, []string{declared.Sources[0].Switch}, host
		if i == 0 {
			app.Name, app.SLA, app.Verdict, app.Advice = markup, app.Latency*9/10, plan.Missed, []plan.Advice{{Change: markup}}
		}
		p.Applications, p.Hosts = append(p.Applications, app), append(p.Hosts, plan.Host{Name: host})
		p.Bill.Kinds[0].Hosts = append(p.Bill.Kinds[0].Hosts, host)
		p.Failures = append(p.Failures, plan.Failure{Kind: placement.HostQueue, Name: host, Breaks: []string{app.Name}})
	}
	for _, link := range p.Network.Links {
		p.Links = append(p.Links, plan.Link{From: link.From, To: link.To, Utilization: 0.3})
	}
	return p
}

// serve offers the report on a town of n applications at /n, and fails the test if
// the browser asks for anything else.
func serve(t *testing.T, sizes ...int) (url string) {
	t.Helper()
	mux := http.NewServeMux()
	for _, apps := range sizes {
		var page bytes.Buffer
		if err := report.WriteHTML(&page, town(t, apps), markup); err != nil {
			t.Fatal(err)
		}
		mux.HandleFunc("/"+strconv.Itoa(apps), func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(page.Bytes()) })
	}
	mux.Handle("/measure.html", http.FileServer(http.Dir("testdata")))
	mux.HandleFunc("/favicon.ico", http.NotFound)
	mux.HandleFunc("/", func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the page fetched %s", r.URL) })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func chromium(t *testing.T, args ...string) []byte {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH; .ci/servers installs it")
	}
	args = append(args, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // It does not start as root otherwise.
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	var stderr strings.Builder
	command := exec.CommandContext(ctx, program, args...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("chromium: %v\n%s", err, &stderr)
	}
	return out
}

func TestThePageReadsOnAPhoneAndOnADesk(t *testing.T) {
	dom := chromium(t, "--dump-dom", serve(t, 3, 40, 200)+"/measure.html?page=3&page=40&page=200")
	_, text, _ := strings.Cut(string(dom), "<pre>")
	text, _, _ = strings.Cut(text, "</pre>")
	var views []struct {
		Page   int `json:",string"`
		Labels int
		Faults []string
		Text   string
	}
	if err := json.Unmarshal([]byte(html.UnescapeString(text)), &views); err != nil || len(views) != 6 {
		t.Fatalf("got %d views and the error %v from %s", len(views), err, dom)
	}
	for _, view := range views {
		// The first application has a row of its own. The others are alike, and are listed under theirs.
		listed := 1 + strings.Count(view.Text, ": latency ")
		if len(view.Faults) > 0 || listed != view.Page || !strings.Contains(view.Text, markup) || view.Labels < min(view.Page, 50) {
			t.Errorf("of %d applications, %d are listed, with %d names on the map; faults: %q", view.Page, listed, view.Labels, view.Faults)
		}
	}
}

func TestThePagePrints(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.pdf")
	chromium(t, "--print-to-pdf="+path, serve(t, 40)+"/40")
	pdf, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if sheets := len(regexp.MustCompile(`/Type /Page\b`).FindAll(pdf, -1)); sheets < 2 || sheets > 6 {
		t.Errorf("40 applications take %d sheets", sheets)
	}
}
