package document

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxExpanded bounds what a short file may grow to, by "each" or by aliases.
const maxExpanded, maxVariables = 64 << 20, 20

// sizeOf returns about what a value takes when it is written out.
func sizeOf(name, text string) int { return len(name) + len(text) + len(`"": "", `) }

var (
	wholeRange = regexp.MustCompile(`^(\D*)(\d{1,9}) *\.\. *(\D*)(\d{1,9})$`)
	otherRange = regexp.MustCompile(`^[^/\\]*(\.\.|…)[^/\\]*$`)
	dashRange  = regexp.MustCompile(`^\d+ *(-|–|:|to) *\d+$`)
	listName   = regexp.MustCompile(`^\pL[\pL\d_]*$`)
)

// A variable is what $name stands for.
type variable struct{ name, value string }

type expander struct {
	Mistakes
	size int
}

// Expand repeats each item of a list that has a field "each". That is a list such as
// [north, south] or 1..12, whose names take the place of $each in the item's text, or lists
// by name, such as {store: 1..12, camera: 1..6}, for every pair of $store and $camera.
func Expand(root *Node) error {
	var e expander
	e.expand(root, nil)
	return e.Err()
}

// expand works in place. Within a repeated item, where there are variables, it copies first.
func (e *expander) expand(n *Node, variables []variable) {
	if variables != nil {
		n.Text, n.Items = e.replace(n, n.Text, variables), slices.Clone(n.Items)
	}
	if n.Kind != List || !slices.ContainsFunc(n.Items, func(item Node) bool { return item.Field("each") != nil }) {
		for i := 0; i < len(n.Items) && e.size <= maxExpanded; i++ {
			e.expand(&n.Items[i], variables)
		}
		return
	}
	var items []Node
	for _, item := range n.Items {
		var lists []Node
		if each := item.Field("each"); each != nil {
			if lists = each.Items; each.Kind != Object || lists == nil {
				lists = []Node{*each}
				lists[0].Name = "each"
			}
			item.Items = slices.DeleteFunc(slices.Clone(item.Items), func(field Node) bool { return field.namedAt == each.namedAt })
		}
		items = e.repeat(items, item, lists, variables)
	}
	n.Items = items
}

// repeat appends a copy of an item for every way to pick one name from each list.
func (e *expander) repeat(items []Node, item Node, lists []Node, variables []variable) []Node {
	if len(lists) == 0 {
		e.expand(&item, variables)
		return append(items, item)
	}
	for _, value := range e.names(&lists[0], variables) {
		if len(variables) == maxVariables {
			e.Add(&lists[0], "more than %d lists repeat this item", maxVariables)
		} else if e.size <= maxExpanded {
			items = e.repeat(items, item, lists[1:], append(slices.Clip(variables), variable{lists[0].Name, value}))
		}
	}
	return items
}

// names returns those of a list, with its ranges written out. 01..12 and s1..s12 are ranges too.
func (e *expander) names(list *Node, variables []variable) (names []string) {
	items := list.Items
	if list.Kind != List {
		items = []Node{*list}
	}
	if !listName.MatchString(list.Name) {
		e.Add(list, "want a word to name this list, as in each: {store: 1..12}")
	}
	for _, item := range items {
		text := e.replace(&item, item.Text, variables)
		parts := wholeRange.FindStringSubmatch(text)
		switch {
		case parts != nil && (parts[3] == parts[1] || parts[3] == ""):
			first, _ := strconv.Atoi(parts[2])
			last, _ := strconv.Atoi(parts[4])
			if last < first {
				e.Want(&item, "a range that rises")
			}
			e.grow(&item, int(min(int64(max(last-first, 0))*int64(sizeOf("", text)), maxExpanded)))
			for i := first; i <= last && e.size <= maxExpanded; i++ {
				names = append(names, fmt.Sprintf("%s%0*d", parts[1], len(parts[2]), i))
			}
		case text == "" || list.Kind != List || otherRange.MatchString(text) || len(items) == 1 && dashRange.MatchString(text):
			e.Want(&item, "names like [north, south], or a range like 1..12")
		default:
			names = append(names, text)
		}
	}
	return names
}

// replace puts in the variable with the longest name that fits, and of two the inner one.
func (e *expander) replace(n *Node, text string, variables []variable) string {
	pieces := strings.Split(text, "$")
	e.grow(n, sizeOf(n.Name, text))
	for i := 1; i < len(pieces) && e.size <= maxExpanded; i++ {
		best := variable{value: "$"}
		for _, v := range variables {
			if len(v.name) >= len(best.name) && strings.HasPrefix(pieces[i], v.name) {
				best = v
			}
		}
		pieces[i] = best.value + pieces[i][len(best.name):]
		e.grow(n, len(best.value))
	}
	return strings.Join(pieces, "")
}

func (e *expander) grow(n *Node, size int) {
	if e.size += size; e.size > maxExpanded && e.count == 0 {
		e.Add(n, `with every "each" written out, the file would pass the limit of %d MiB`, maxExpanded>>20)
	}
}
