// Package gateway receives the uploads of an edge agent, ours or HASTE's
// original, and keeps them as plain files at DIR/<stream id>/<name>.
//
// An upload gets 200 only once it is durable. A file appears whole or not at
// all, a repeat changes nothing, and no content is ever lost: the last version
// to arrive has the name, and the others lie beside it. What an agent compressed with package
// lossless is restored first. A large file may come in pieces, by the tus
// protocol. docs/gateway.md is the manual.
package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/edgesched/edgesched/prioritize/operator"
)

const (
	defaultMaxBytes = 4 << 30
	defaultTimeout  = time.Minute
	defaultExpiry   = 72 * time.Hour
)

// Options configures a [Gateway]. The zero value accepts every upload of up to
// 4 GiB, from anyone, and stores it as it came.
type Options struct {
	// User and Password are the Basic credentials that every request must carry.
	// Set both or neither. Without them, a request to a loopback address must name
	// one as its Host, which keeps web pages out.
	User, Password string
	// Tags lists the tags that are accepted. Empty means all.
	Tags []string
	// MaxBytes is the size of the largest file, once restored. Zero means 4 GiB.
	MaxBytes int64
	// Timeout is how long an upload may send nothing, and how long it may wait
	// for the Operator. Zero means a minute. The timeouts for headers and idle
	// connections are the [net/http.Server]'s to set.
	Timeout time.Duration
	// MaxUnfinishedBytes bounds the resumable uploads that are not yet whole, each
	// counted at its full size. Zero means 16 times MaxBytes.
	MaxUnfinishedBytes int64
	// Expiry is how long such an upload is kept after its last request. Zero means 3 days.
	Expiry time.Duration
	// Operator runs on each upload that is not marked as processed, and its
	// output is stored instead. If it declines, fails, panics, times out or saves
	// nothing, the upload is stored as it came.
	Operator operator.Operator
	// Logger gets a record for each upload, refusal and failure. Nil means none.
	Logger *slog.Logger

	_ struct{}
}

func (o *Options) check() error {
	switch {
	case (o.User == "") != (o.Password == ""):
		return errors.New("a user and a password go together, but only one is set")
	case strings.Contains(o.User, ":"):
		return errors.New("the user has a colon, which Basic authentication cannot carry")
	case o.MaxBytes < 0 || o.MaxUnfinishedBytes < 0:
		return fmt.Errorf("a size limit is negative: MaxBytes is %d, and MaxUnfinishedBytes %d", o.MaxBytes, o.MaxUnfinishedBytes)
	case o.Timeout < 0 || o.Expiry < 0:
		return fmt.Errorf("a timeout is negative: Timeout is %v, and Expiry %v", o.Timeout, o.Expiry)
	}
	return nil
}

// Gateway is an [net/http.Handler] that serves uploads below /stream/, and
// GET /. It is safe for concurrent use.
type Gateway struct {
	opts     Options
	location *location
	cores    chan struct{} // a token for each running Operator or restore

	room     room
	writers  writers
	creating sync.Mutex  // held from counting the unfinished uploads until one is added
	sweeper  *time.Timer // set under creating, while serving is read-held

	serving sync.RWMutex // read-held by each request
	closed  bool

	counting sync.Mutex
	stats    Stats
}

// New opens the store in dir, creating it if need be. A store serves one
// gateway at a time, and is made anew if it is moved or deleted. Nil options are
// the defaults.
func New(dir string, opts *Options) (*Gateway, error) {
	o := *cmp.Or(opts, &Options{})
	if err := o.check(); err != nil {
		return nil, fmt.Errorf("gateway: %w", err)
	}
	o.Tags = slices.Clone(o.Tags)
	o.MaxBytes = cmp.Or(o.MaxBytes, defaultMaxBytes)
	o.MaxUnfinishedBytes = cmp.Or(o.MaxUnfinishedBytes, 16*min(o.MaxBytes, 1<<58))
	o.Expiry = cmp.Or(o.Expiry, defaultExpiry)
	o.Timeout = cmp.Or(o.Timeout, defaultTimeout)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	k, err := newLocation(dir)
	if err != nil {
		return nil, fmt.Errorf("gateway: store %q: %w", dir, err)
	}
	g := &Gateway{opts: o, location: k, room: room{reserved: map[string]reservation{}}, cores: make(chan struct{}, runtime.GOMAXPROCS(0))}
	g.keepSweeping()
	return g, nil
}

// enter read-locks g.serving, unless the gateway is closed or closing.
func (g *Gateway) enter() bool {
	if !g.serving.TryRLock() {
		return false
	}
	if g.closed {
		g.serving.RUnlock()
		return false
	}
	return true
}

func (g *Gateway) currentStore() (*store, error) {
	s, isNew, err := g.location.current()
	if isNew {
		g.opts.Logger.Warn("the store was moved or deleted, and is made anew", "dir", g.location.dir)
	}
	return s, err
}

// Close waits for the uploads under way and releases the store. Later requests
// get 503. To cut uploads short, close the server first.
func (g *Gateway) Close() error {
	g.serving.Lock()
	defer g.serving.Unlock()
	if g.closed {
		return nil
	}
	g.closed = true
	g.sweeper.Stop()
	return g.location.close()
}
