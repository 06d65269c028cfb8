package experiment

// each converts a list. It never returns nil, which JSON would write as null.
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func countIf[T any](items []T, counts func(T) bool) (n int) {
	for _, item := range items {
		if counts(item) {
			n++
		}
	}
	return n
}

// distinct returns the first of each text, in order.
func distinct(texts []string) (firsts []string) {
	seen := map[string]bool{}
	for _, text := range texts {
		if !seen[text] {
			firsts, seen[text] = append(firsts, text), true
		}
	}
	return firsts
}
