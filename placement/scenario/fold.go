package scenario

import (
	"cmp"
	"errors"
	"fmt"
)

const maxMistakes = 20

// foldRepeats tells each of some joined mistakes once, where "each" would fill 40 lines with it.
// Two are the same if they wrap the same cause, in whatever item.
func foldRepeats(err error) error {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return err
	}
	var first []error
	repeats := map[string]int{}
	for _, mistake := range joined.Unwrap() {
		if repeats[cause(mistake)]++; repeats[cause(mistake)] == 1 {
			first = append(first, mistake)
		}
	}
	for i, mistake := range first {
		if others := repeats[cause(mistake)] - 1; others > 0 {
			first[i] = fmt.Errorf("%w (and %d more like it)", mistake, others)
		}
	}
	if untold := len(first) - maxMistakes; untold > 0 {
		first = append(first[:maxMistakes], fmt.Errorf("and %d more mistakes", untold))
	}
	return errors.Join(first...)
}

func cause(err error) string {
	return cmp.Or(errors.Unwrap(err), err).Error()
}
