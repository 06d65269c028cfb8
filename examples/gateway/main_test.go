package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/prioritize/floodfill"
	"github.com/edgesched/edgesched/prioritize/gateway"
)

func setCredentials(t *testing.T, user, password string) {
	t.Setenv(envUser, user)
	t.Setenv(envPassword, password)
}

// It only parses, so that no address is bound even if the rule breaks.
func TestWithoutCredentialsOnlyLoopbackIsAllowed(t *testing.T) {
	for listen, loopback := range map[string]bool{
		"127.0.0.1:0": true, "[::1]:0": true, "localhost:0": true,
		":0": false, "0.0.0.0:0": false, "[::]:0": false, "192.0.2.1:0": false, "localhost.example:0": false,
	} {
		for _, secret := range []string{"", "secret"} {
			setCredentials(t, secret, secret)
			_, err := parseFlags([]string{"-dir", "store", "-listen", listen}, io.Discard)
			if want := loopback || secret != ""; (err == nil) != want {
				t.Errorf("%s with credentials %q: got %v", listen, secret, err)
			}
		}
	}
}

func TestFlagsBecomeOptions(t *testing.T) {
	setCredentials(t, "lab", "secret")
	c, err := parseFlags([]string{"-dir", "store", "-tags", "tem, sem", "-max-mib", "2", "-timeout", "5s", "-floodfill", "480"}, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	want := gateway.Options{
		User: "lab", Password: "secret", Tags: []string{"tem", "sem"},
		Expiry: 72 * time.Hour, MaxBytes: 2 << 20, Timeout: 5 * time.Second, Operator: floodfill.Operator{Threshold: 480},
	}
	if diff := cmp.Diff(want, c.options); diff != "" {
		t.Error(diff)
	}
}

func TestExitStatus(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "file")
	if err := os.WriteFile(file, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	for _, c := range []struct {
		args   []string
		user   string
		status int
		want   string
	}{
		{[]string{"-h"}, "", 0, envPassword},
		{[]string{"-dir", ""}, "", 2, "-dir is required"},
		{[]string{"store"}, "", 2, "unexpected argument"},
		{[]string{"-listen", "8080"}, "", 2, "HOST:PORT"},
		{[]string{"-tags", "a,,b"}, "", 2, "empty"},
		{[]string{"-max-mib", "1GB"}, "", 2, "whole number"},
		{[]string{"-timeout", "0"}, "", 2, "positive"},
		{[]string{"-floodfill", "65536"}, "", 2, "65535"},
		{[]string{"-tls-cert", file}, "", 2, "go together"},
		{[]string{"-tls-cert", file, "-tls-key", file}, "", 1, "-tls-cert and -tls-key: "},
		{[]string{"-metrics", "9090"}, "", 2, "HOST:PORT"},
		{nil, "lab", 2, "set both"},
		{[]string{"-dir", file}, "", 1, "gateway: store"},
	} {
		setCredentials(t, c.user, "")
		var out strings.Builder
		status := run(stopped, append([]string{"-listen", "127.0.0.1:0", "-dir", dir}, c.args...), &out, &out)
		if status != c.status || !strings.Contains(out.String(), c.want) {
			t.Errorf("%q: got %d %q, want %d and %q", c.args, status, &out, c.status, c.want)
		}
	}
}

func TestAnUploadUnderWaySurvivesAStop(t *testing.T) {
	setCredentials(t, "", "")
	dir := t.TempDir()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	output, printer := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- run(ctx, []string{"-listen", "127.0.0.1:0", "-dir", dir}, printer, printer)
		_ = printer.Close()
	}()
	lines := bufio.NewScanner(output)
	lines.Scan()
	url, listening := strings.CutPrefix(lines.Text(), "listening on ")
	if !listening {
		t.Fatalf("the first line is %q", lines.Text())
	}

	body, sender := io.Pipe()
	go func() {
		fmt.Fprint(sender, "before ") // Taken only after the gateway's "100 Continue".
		stop()
		lines.Scan() // "stopping"
		fmt.Fprint(sender, "and after")
		_ = sender.Close()
		_, _ = io.Copy(io.Discard, output)
	}()
	request, err := http.NewRequest(http.MethodPost, url+"/stream/s", body)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("X-HASTE-original_filename", "a.png")
	request.Header.Set("Expect", "100-continue")
	request.TransferEncoding = []string{"chunked"}
	response, err := (&http.Transport{ExpectContinueTimeout: time.Hour}).RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()

	stored, err := os.ReadFile(filepath.Join(dir, "s", "a.png"))
	if exit := <-status; exit != 0 || response.StatusCode != http.StatusOK || string(stored) != "before and after" {
		t.Errorf("exit %d, %s, stored %q, %v", exit, response.Status, stored, err)
	}
}
