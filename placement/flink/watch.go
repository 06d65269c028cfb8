package flink

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	pollInterval = time.Second
	maxWait      = time.Minute // for one answer, and for Flink to renew its metrics
)

// Watch measures a job for at least the given period, through the REST API at an
// address such as http://localhost:8081. The job is an ID or a name, and may be
// empty if only one is running.
//
// At both ends of the period it waits for Flink to renew its metrics, which by
// default takes up to 10 s.
func Watch(ctx context.Context, address, job string, period time.Duration, options *Options) (*Measurement, error) {
	o, err := options.withDefaults()
	if err != nil {
		return nil, err
	}
	if period < time.Second {
		return nil, fmt.Errorf("the period is %v; it must be at least 1s", period)
	}
	base, err := url.Parse(address)
	if err != nil || base.Host == "" {
		return nil, errors.New("the address must be like http://localhost:8081")
	}
	var all overview
	if err := get(ctx, o.Client, base.JoinPath("jobs", "overview"), &all); err != nil {
		return nil, err
	}
	id, err := all.find(job)
	if err != nil {
		return nil, err
	}
	var config configuration
	config.err = get(ctx, o.Client, base.JoinPath("jobmanager", "config"), &config.settings)
	details := base.JoinPath("jobs", id)
	before, err := sample(ctx, o.Client, details)
	if err != nil {
		return nil, err
	}
	if err := sleep(ctx, period); err != nil {
		return nil, err
	}
	after, err := sample(ctx, o.Client, details)
	if err != nil {
		return nil, err
	}
	return measure(before, after, config, o)
}

// An overview is what Flink says to GET /jobs/overview.
type overview struct {
	Jobs []struct {
		ID          string `json:"jid"`
		Name, State string
	}
}

// find looks among the running jobs, since earlier runs of one name stay on the list.
func (o overview) find(job string) (id string, err error) {
	var found, all []string
	for _, j := range o.Jobs {
		all = append(all, fmt.Sprintf("%s (%q, %s)", j.ID, j.Name, j.State))
		if j.State == running && (job == "" || job == j.ID || job == j.Name) {
			found = append(found, j.ID)
		}
	}
	if len(found) != 1 {
		return "", fmt.Errorf("%d running jobs match %q; choose one of [%s]", len(found), job, strings.Join(all, ", "))
	}
	return found[0], nil
}

// sample returns an answer whose metrics were collected after the call. A request
// only sets off their collection, and is answered with those of an earlier one.
func sample(ctx context.Context, client *http.Client, details *url.URL) (*answer, error) {
	var stale *answer
	for start := time.Now(); ; {
		a := new(answer)
		if err := get(ctx, client, details, a); err != nil {
			return nil, err
		}
		if err := a.checkRunning(); err != nil {
			return nil, err
		}
		if stale == nil {
			stale = a
		}
		err := a.check()
		if err == nil && a.renews(stale) {
			a.addSubtasks(ctx, client, details)
			return a, ctx.Err()
		}
		if time.Since(start) > maxWait {
			return nil, errors.Join(fmt.Errorf("job %q: no new metrics came in %v; see metrics.fetcher.update-interval", a.Name, maxWait), err)
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return nil, err
		}
	}
}

// renews reports whether the clock of every running vertex that has one has moved on.
func (a *answer) renews(stale *answer) bool {
	for i, v := range a.Vertices {
		if i < len(stale.Vertices) && ownPeriod(stale.Vertices[i], v) == 0 {
			return false
		}
	}
	return true
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
