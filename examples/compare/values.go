package main

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/edgesched/edgesched/placement/experiment"
	"github.com/edgesched/edgesched/topology"
)

// one returns the setter of a flag with one value.
func one[T any](into *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*into, err = parse(text)
		return err
	}
}

// list returns the setter of a flag with values between commas.
func list[T any](into *[]T, parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		*into = nil
		for item := range strings.SplitSeq(text, ",") {
			value, err := parse(strings.TrimSpace(item))
			if err != nil {
				return err
			}
			*into = append(*into, value)
		}
		return nil
	}
}

// oneOf returns a parser for one of some words, in any letter case.
func oneOf(words ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		word := strings.ToLower(text)
		if !slices.Contains(words, word) {
			return "", errors.New("want " + strings.Join(words, " or "))
		}
		return word, nil
	}
}

// The experiment checks these names.
func controller(name string) (experiment.Controller, error) {
	return experiment.Controller{Name: name}, nil
}
func metric(name string) (experiment.Metric, error) {
	return experiment.Metric{Name: strings.ToLower(name)}, nil
}

func count(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, errors.New("want a whole number of at least 1")
	}
	return n, nil
}

func share(text string) (float64, error) {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil || !(v > 0) {
		return 0, errors.New("want shares above 0, such as 0.3,0.5")
	}
	return v, nil
}

func duration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return 0, errors.New("want a positive time with a unit, such as 10ms or 30s")
	}
	return d, nil
}

func bitRate(text string) (rate topology.BitRate, err error) {
	if err = rate.UnmarshalText([]byte(text)); err == nil && rate <= 0 {
		err = errors.New("want a positive rate, such as 100Mbps")
	}
	return rate, err
}
