package flink_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/edgesched/edgesched/placement/flink"
)

// A cluster is a real Flink, run by testdata/Cluster.java.
type cluster struct {
	address  string
	commands io.Writer
	replies  *bufio.Reader
}

// startFlink takes the cluster's settings as key=value.
func startFlink(tb testing.TB, settings ...string) *cluster {
	tb.Helper()
	jars := os.Getenv("EDGESCHED_FLINK")
	if jars == "" {
		tb.Skip("EDGESCHED_FLINK does not name the folder of Flink's jars; .ci/servers installs them")
	}
	dir := tb.TempDir()
	classes := filepath.Join(jars, "*") + string(filepath.ListSeparator) + dir
	javac := exec.Command("javac", "-proc:none", "-cp", classes, "-d", dir, "-sourcepath", "testdata", "testdata/Cluster.java")
	if out, err := javac.CombinedOutput(); err != nil {
		tb.Fatalf("javac: %v\n%s", err, out)
	}
	// A large young heap makes pauses for garbage collection rare.
	args := []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmn512m", "-Djava.io.tmpdir=" + dir, "-cp", classes, "Cluster"}
	java := exec.CommandContext(tb.Context(), "java", append(args, settings...)...)
	var log bytes.Buffer
	java.Stderr = &log
	in, err := java.StdinPipe() // It closes even if the test is killed, which ends Flink.
	if err != nil {
		tb.Fatal(err)
	}
	out, err := java.StdoutPipe()
	if err != nil {
		tb.Fatal(err)
	}
	if err := java.Start(); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if _ = java.Wait(); tb.Failed() {
			tb.Log(log.String())
		}
	})
	c := &cluster{commands: in, replies: bufio.NewReader(out)}
	for !strings.HasPrefix(c.address, "http://") {
		c.address = c.reply(tb)
	}
	return c
}

func (c *cluster) reply(tb testing.TB) string {
	tb.Helper()
	line, err := c.replies.ReadString('\n')
	if err != nil {
		tb.Fatalf("Flink has stopped: %v", err)
	}
	return strings.TrimSpace(line)
}

func (c *cluster) do(tb testing.TB, command string) string {
	tb.Helper()
	fmt.Fprintln(c.commands, command)
	return c.reply(tb)
}

// A timedJob is one of testdata/Timed.java: Poisson events pass the operators parse
// and score, and a sink notes how long each took.
type timedJob struct {
	Name string `json:"name"`
	// Shape is line; keyed, in which score has three subtasks and a hot key; window, with
	// one of 2 s before the sink; or fork, with a short way round score, and a join.
	Shape   string        `json:"shape"`
	Rate    float64       `json:"rate"`
	Padding int           `json:"padding"` // bytes in an event, besides about 30
	Resize  bool          `json:"resize"`  // each operator draws a new padding, of the same mean
	Parse   time.Duration `json:"parse"`
	Score   time.Duration `json:"score"`
	Spread  float64       `json:"spread"`
	Timeout time.Duration `json:"timeout"`
	// Drift makes the operators' timeouts differ by up to twice this, so that their
	// clocks pass through every phase to one another within seconds.
	Drift time.Duration `json:"drift"`
}

func (c *cluster) submit(tb testing.TB, job timedJob) {
	tb.Helper()
	text, err := json.Marshal(job)
	if err != nil {
		tb.Fatal(err)
	}
	c.do(tb, "timed "+string(text))
}

// byPath holds the latencies of events, for each path through a job.
type byPath map[int][]time.Duration

// latencies returns those of each timed job since the last call.
func (c *cluster) latencies(tb testing.TB) (jobs map[string]byPath) {
	tb.Helper()
	if err := json.Unmarshal([]byte(c.do(tb, "latencies")), &jobs); err != nil {
		tb.Fatal(err)
	}
	return jobs
}

// early matches the errors that a job gives while it starts and catches up.
var early = regexp.MustCompile(`it is (CREATED|INITIALIZING|RESTARTING)|, (CREATED|INITIALIZING)\)|vertex .* is not running|still starting|watch for longer`)

// watch measures a job once it runs steadily.
func (c *cluster) watch(tb testing.TB, job string, period time.Duration, options *flink.Options) (*flink.Measurement, error) {
	for start := time.Now(); ; time.Sleep(time.Second) {
		m, err := flink.Watch(tb.Context(), c.address, job, period, options)
		if err == nil || !early.MatchString(err.Error()) || time.Since(start) > 3*time.Minute {
			return m, err
		}
	}
}
