package flink

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxAnswerSize = 64 << 20

// A message is anything that Flink's REST API is asked for, or says instead.
type message interface {
	answer | overview | vertexDetails | []setting | errorAnswer
}

// An errorAnswer is Flink's answer to a request that failed.
type errorAnswer struct{ Errors []string }

// cause is the errors on one line, without its stack traces.
func (c errorAnswer) cause() string {
	var causes []string
	for _, text := range c.Errors {
		text, _, _ = strings.Cut(text, "\n\tat ")
		causes = append(causes, strings.Fields(text)...)
	}
	return fmt.Sprintf("%.500s", strings.Join(causes, " "))
}

func get[T message](ctx context.Context, client *http.Client, address *url.URL, into *T) error {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		var c errorAnswer
		if decode(response.Body, &c) == nil && len(c.Errors) > 0 {
			return fmt.Errorf("GET %s: %s: %s", address.Redacted(), response.Status, c.cause())
		}
		return fmt.Errorf("GET %s: %s", address.Redacted(), response.Status)
	}
	if err := decode(response.Body, into); err != nil {
		return fmt.Errorf("GET %s: %w", address.Redacted(), err)
	}
	return nil
}

func decode[T message](r io.Reader, into *T) error {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxAnswerSize+1))
	if err != nil {
		return err
	}
	if len(text) > maxAnswerSize {
		return fmt.Errorf("it is larger than the limit of %d MiB", maxAnswerSize>>20)
	}
	err = json.Unmarshal(text, into)
	if syntax := new(json.SyntaxError); errors.As(err, &syntax) {
		return fmt.Errorf("it is not JSON: byte %d: %w", syntax.Offset, err)
	}
	return err
}
