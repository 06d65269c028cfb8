package main

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/agent"
	"github.com/edgesched/edgesched/prioritize/floodfill"
	"github.com/edgesched/edgesched/prioritize/gateway"
)

// startGateway serves a store on loopback. It runs no operator, which would
// take cores from the agent on the same machine.
func startGateway(store string) (url string, stop func() error, err error) {
	g, err := gateway.New(store, nil)
	if err != nil {
		return "", nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, errors.Join(err, g.Close())
	}
	server := &http.Server{Handler: g, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // If it fails, so do the uploads.
	return "http://" + listener.Addr().String(), func() error { return errors.Join(server.Close(), g.Close()) }, nil
}

// send delivers the images as a stream named after the policy.
func send(ctx context.Context, c *config, p policy, images, state, url string) (agent.Stats, time.Duration, error) {
	uploader, err := agent.NewHTTPUploader(url, nil)
	if err != nil {
		return agent.Stats{}, 0, err
	}
	opts := &agent.Options{
		Stream: p.name,
		Settle: time.Millisecond, // The images are complete already.
		Uplink: prioritize.BitRate(c.uplink),
		Seed:   c.seed,
	}
	if p.Policy != nil {
		opts.Policy, opts.Operator, opts.Cores = p.Policy, floodfill.Operator{}, c.cores
	}
	a, err := agent.New(images, state, uploader, opts)
	if err != nil {
		return agent.Stats{}, 0, err
	}
	a.Drain()
	start := time.Now()
	err = a.Run(ctx)
	took := time.Since(start)
	return a.Stats(), took, errors.Join(err, a.Close())
}
