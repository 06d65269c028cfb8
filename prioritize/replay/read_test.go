package replay_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/edgesched/edgesched/prioritize/replay"
)

const (
	header = "index,arrival_s,raw_bytes,processed_bytes,cpu_s\n"
	rows   = "0,0,470000,310000,0.4125\n1,1234.5,1200000,900,1.25\n"
	clean  = header + rows
)

var (
	cleanTrace = replay.Trace{record(0, 0, 470_000, 310_000, 412_500*time.Microsecond), record(1, 1_234_500*ms, 1_200_000, 900, 1250*ms)}
	quoted     = `"index","arrival_s","raw_bytes","processed_bytes","cpu_s"` + "\n"
	semicolons = strings.ReplaceAll(header, ",", ";")
)

// savedForms returns the clean file as people and their programs save it.
func savedForms(tb testing.TB) map[string]string {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.NewReplacer(",", "\t", "\n", "\r\n").Replace(clean))
	must(tb, err)
	return map[string]string{
		"clean":                 clean,
		"BOM and CRLF":          "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                    strings.ReplaceAll(clean, "\n", "\r"),
		"no last line end":      strings.TrimSpace(clean),
		"UTF-16 with tabs":      utf16,
		"bars":                  strings.ReplaceAll(clean, ",", "|"),
		"spaces":                strings.ReplaceAll(clean, ",", " , "),
		"semicolons":            strings.ReplaceAll(clean, ",", ";"),
		"decimal comma":         strings.NewReplacer(",", ";", ".", ",").Replace(clean),
		"grouped by points":     semicolons + "0;0;470.000;310.000;0,4125\n1;1.234,5;1.200.000;900;1,25\n",
		"grouped by spaces":     semicolons + "0;0;470\u00a0000;310\u202f000;0,4125\n1;1 234,5;1 200 000;900;1,25\n",
		"grouped by commas":     header + `0,0,"470,000","310,000",0.4125` + "\n" + `1,"1,234.5","1,200,000",900,1.25`,
		"quoted decimal comma":  header + `0,0,470000,310000,"0,4125"` + "\n" + `1,"1234,5",1200000,900,"1,25"`,
		"floats":                header + "0.0,0.00,4.7E+05,310000.0,4.125e-1\n1.0,1234.50,1.2e6,900.0,+1.25\n",
		"worded header":         "Index,Arrival S,RAW-BYTES,\"Processed bytes\", CPU_s\n" + rows,
		"title and empty rows":  "Scan \"7\",,,,\n\n,,,,\n" + strings.ReplaceAll(clean, "\n", "\n,,,,\n\n"),
		"separator hint":        "sep=;\n" + strings.ReplaceAll(clean, ",", ";"),
		"comments":              "# before\n" + clean + "# after\n",
		"trailing separators":   strings.ReplaceAll(clean, "\n", ",,\n"),
		"two files joined":      header + strings.Replace(rows, "\n", "\n\uFEFF"+header, 1),
		"quotes in comments":    "# sample \"A\"\n" + header + "# sample \"B\"\n" + rows + "# 5\" wafer,,,,",
		"joined and quoted":     "\uFEFF" + quoted + strings.Replace(rows, "\n", "\n\uFEFF"+quoted, 1),
		"joined and reordered":  header + "0,0,470000,310000,0.4125\ncpu_s,index,arrival_s,raw_bytes,processed_bytes\n1.25,1,1234.5,1200000,900\n",
		"quotes in other cells": strings.ReplaceAll(clean, "\n", ",on a 5\" wafer\n"),
		"other columns":         ",cpu_s,note,processed_bytes,raw_bytes,arrival_s,index\n9,0.4125,\"a,\nb\",310000,470000,0,0\n8,1.25,caf\xe9,900,1200000,1234.5,1\n",
	}
}

func TestReadTakesFilesAsTheyAreSaved(t *testing.T) {
	for name, text := range savedForms(t) {
		got, err := replay.Read(strings.NewReader(text))
		if diff := cmp.Diff(cleanTrace, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

// badFiles maps a part of an error to a file that causes it.
var badFiles = map[string]string{
	"no header in the first 100 lines":                  "",
	"want CSV in UTF-8 with the columns index,":         "PK\x03\x04\x00\xff",
	"line 2: the header lacks raw_bytes, cpu_s":         "title\nindex,arrival_s,processed_bytes\n",
	"line 1: two columns are called index":              "Index," + header,
	"line 4: two columns are called index":              clean + "Index," + header,
	`line 5: cpu_s: "1\"" is not`:                       clean + "# \"B\"\n2,0,0,0,1\"\n",
	"no records after the header on line 1":             header,
	"line 4: index 1 is also on line 3":                 clean + "1,0,0,0,0\n",
	"line 4: cpu_s is empty":                            clean + "2,0,0,0",
	"line 4: 6 cells, but the header has 5":             clean + "2,0,0,0,0,5\n",
	`line 4: index: "Total" is not a whole number`:      clean + "Total,,1670000,310900,\n",
	`line 4: raw_bytes: "1.5" is not a whole number`:    clean + "2,0,1.5,0,0\n",
	`line 4: cpu_s: "NaN" is not a number of seconds`:   clean + "2,0,0,0,NaN\n",
	`line 4: arrival_s: "1e999" is not a number`:        clean + "2,1e999,0,0,0\n",
	`line 4: cpu_s: "\x1b[2J"`:                          clean + "2,0,0,0,\x1b[2J\n",
	"line 4: message 2: the size -1":                    clean + "2,0,-1,0,0\n",
	"line 4: message 2: the CPU time -1s":               clean + "2,0,0,0,-1\n",
	`line 4: extraneous or missing "`:                   clean + "2,\"0,0,0,0\n",
	`line 3: cpu_s: "0,5" does not fit the decimal po`:  semicolons + "0;0;0;0;0.5\n1;0;0;0;0,5\n",
	`whether "1.250" has a decimal or a thousands`:      semicolons + "0;0;0;0;1.250\n",
	`whether "1,250" has a decimal or a thousands`:      semicolons + "0;0;0;0;1,250\n",
	"is 4, but this release reads only versions 1 to 3": "trace_version," + header + "4,new,0,0,0,0\n",
	"line 2: measured is 2":                             "measured," + header + "2,0,0,0,0,0\n",
}

func TestReadNamesThePlaceAndTheCause(t *testing.T) {
	for want, text := range badFiles {
		_, err := replay.Read(strings.NewReader(text))
		wantError(t, err, want)
	}
	_, err := replay.Read(io.MultiReader(strings.NewReader(clean), iotest.ErrReader(os.ErrClosed)))
	if !errors.Is(err, os.ErrClosed) {
		t.Errorf("got %v from a reader that fails", err)
	}
}

// endless repeats a text that is longer than any read.
type endless []byte

func (e endless) Read(p []byte) (int, error) { return copy(p, e), nil }

func TestReadHasLimits(t *testing.T) {
	_, err := replay.Read(strings.NewReader(clean + strings.Repeat("0", 2<<20)))
	wantError(t, err, "line 4 is longer than 1 MiB")
	_, err = replay.Read(strings.NewReader(header + strings.Repeat("0\n", 5_000_001)))
	wantError(t, err, "more than 5 million lines")
	_, err = replay.Read(endless(bytes.Repeat([]byte(strings.Repeat(" ", 999)+"\n"), 100)))
	wantError(t, err, "larger than 256 MiB")
}

func TestVersion1Opens(t *testing.T) {
	sample, err := os.ReadFile("testdata/v1.csv")
	must(t, err)
	want := replay.Trace{
		record(0, 0, 470_000, 310_000, 412_500*time.Microsecond),
		record(1, 50*ms, 480_250, 481_000, 310*ms),
		record(5, 1125*ms, 1_200_000, 900_000, 0),
		record(3, 200*ms, 0, 0, time.Microsecond),
	}
	got, err := replay.Read(bytes.NewReader(sample))
	must(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestVersion2Opens(t *testing.T) {
	sample, err := os.ReadFile("testdata/v2.csv")
	must(t, err)
	var want replay.Trace
	for i, kind := range []string{"tif", "", `a,"b"`, "=1+1", "'prøve"} {
		want = append(want, replay.Record{Index: int64(i), RawSize: 900, ProcessedSize: 400, CPU: ms, Kind: kind})
	}
	got, err := replay.Read(bytes.NewReader(sample))
	must(t, err)
	var written strings.Builder
	must(t, replay.NewWriter(&written).Write(want...))
	if diff := cmp.Diff(want, got); diff != "" || !strings.Contains(written.String(), ",'=1+1,") {
		t.Error(diff, &written)
	}
}

func TestUnprocessedMessagesAreEstimatedFromTheirKind(t *testing.T) {
	sample, err := os.Open("testdata/v3.csv")
	must(t, err)
	got, err := replay.Read(sample)
	must(t, errors.Join(err, sample.Close()))
	if diff := cmp.Diff(replay.Trace{
		{Index: 0, RawSize: 1000, ProcessedSize: 200, CPU: 100 * ms, Kind: "tif"},
		{Index: 1, RawSize: 2000, ProcessedSize: 600, CPU: 300 * ms, Kind: "tif", Estimated: true},
		{Index: 2, RawSize: 1000, ProcessedSize: 400, CPU: 200 * ms, Kind: "tif"},
		{Index: 3, RawSize: 500, ProcessedSize: 500, Kind: "png", Estimated: true},
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestKindsMayStartInMidFile(t *testing.T) {
	var file bytes.Buffer
	w := replay.NewWriter(&file)
	for i, kind := range []string{"", "tif", "", " a\nb\xff"} {
		must(t, w.Write(replay.Record{Index: int64(i), Kind: kind}))
	}
	got, err := replay.Read(&file)
	must(t, err)
	if diff := cmp.Diff(replay.Trace{{}, {Index: 1, Kind: "tif"}, {Index: 2}, {Index: 3, Kind: "a\uFFFDb\uFFFD"}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestWritersAppendExactly(t *testing.T) {
	want := append(generate(t, replay.GenerateOptions{Messages: 50}),
		record(-1<<52, 1_700_000_000_123_456_789, 1<<42, 0, 1), record(1<<52, -1234*ms, 0, 1<<42, 1001*ms))
	var file bytes.Buffer
	for part := range slices.Chunk(want, 20) {
		w := replay.NewWriter(&file)
		wantError(t, w.Write(record(77, 0, 0, 0, 0), record(78, 0, -1, 0, 0)), "message 78: the size -1")
		for _, r := range part {
			must(t, w.Write(r))
		}
	}
	got, err := replay.Read(&file)
	must(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// Whatever is read must survive writing, and replay without a panic or a hang.
func FuzzRead(f *testing.F) {
	for _, files := range []map[string]string{savedForms(f), badFiles} {
		for _, text := range files {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		trace, err := replay.Read(strings.NewReader(text))
		if err != nil {
			return
		}
		var file bytes.Buffer
		must(t, replay.NewWriter(&file).Write(trace...))
		if again, err := replay.Read(&file); err != nil || !slices.Equal(trace, again) {
			t.Fatalf("%v came back as %v, %v", trace, again, err)
		}
		result, err := replay.Run(trace, paperNode(1), nil)
		if err != nil {
			wantError(t, err, "more than 100 years")
		} else if least := bound(t, trace, paperNode(1)); result.Makespan < least-ms {
			t.Fatalf("the run took %v, but the bound is %v", result.Makespan, least)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	const records = 100_000
	var file bytes.Buffer
	must(b, replay.NewWriter(&file).Write(generate(b, replay.GenerateOptions{Messages: records})...))
	for b.Loop() {
		_, err := replay.Read(bytes.NewReader(file.Bytes()))
		must(b, err)
	}
	b.ReportMetric(float64(b.N*records)/b.Elapsed().Seconds(), "records/s")
}
