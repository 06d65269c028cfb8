// Package monitor serves a program's health and its Prometheus metrics.
package monitor

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/edgesched/edgesched/internal/loopback"
)

// A Metric is read at each scrape. A name that ends in _total is a counter's.
type Metric struct {
	Name, Help string
	Value      func() float64
}

// Timestamp returns t in seconds since 1970, and 0 for the zero time.
func Timestamp(t time.Time) float64 {
	if t.IsZero() {
		return 0
	}
	return float64(t.UnixMilli()) / 1e3
}

// A Route is one more that a program serves, such as "GET /status".
type Route struct {
	Pattern string
	Handler http.HandlerFunc
}

// Start serves /healthz, /metrics and any more routes at address until stop is
// called, and prints where. Each metric's name gets the prefix edgesched_PROGRAM_.
func Start(address, program string, stdout io.Writer, health func() error, metrics []Metric, more ...Route) (stop func() error, err error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	for _, m := range metrics {
		opts := prometheus.Opts{Namespace: "edgesched", Subsystem: program, Name: m.Name, Help: m.Help}
		if strings.HasSuffix(m.Name, "_total") {
			registry.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts(opts), m.Value))
		} else {
			registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts(opts), m.Value))
		}
	}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if err := health(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})

	for _, r := range more {
		routes.Handle(r.Pattern, r.Handler)
	}

	guarded := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if loopback.Misdirected(r) {
			http.Error(w, "ask for localhost or its address", http.StatusForbidden)
			return
		}
		routes.ServeHTTP(w, r)
	})
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("-metrics: %w", err)
	}
	server := &http.Server{Handler: guarded, ReadTimeout: time.Minute, WriteTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // If it fails, the scrapes say so.
	fmt.Fprintf(stdout, "metrics on http://%s/metrics\n", listener.Addr())
	return server.Close, nil
}
