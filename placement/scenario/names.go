package scenario

import (
	"github.com/edgesched/edgesched/placement/scenario/internal/document"
)

// names finds those that a file gives twice, or uses and never gives. [Scenario.Problem]
// would too, but without the line, and for a timeline only once it is played.
type names struct {
	declared    map[name]*document.Node // with the application that it is unique in, if any
	pending     []use                   // that were not declared when they were read
	application document.Node           // the name of the one in hand
	within      *document.Node          // and its object
}

// The second of a link's name is its other end, and that of a source or an operator its application.
type name struct{ kind, text, second string }

type use struct {
	name
	field *document.Node
}

const aNode = "source or operator"

// nameRule declares a name by a rule such as "new-host", or uses one by a rule such as "host".
func (r *reader) nameRule(rule string, field, object *document.Node) {
	switch rule {
	case "new-switch", "new-host":
		r.declare(name{rule[len("new-"):], field.Text, ""}, field, nil)
	case "new-link":
		for _, link := range field.Items {
			r.declared[linkName(link.Field("from"), link.Field("to"))] = nil
		}
	case "new-application":
		if r.application, r.within = *field, object; object.Name != "deploy" { // That may replace one.
			object = nil
		}
		r.declare(name{"application", field.Text, ""}, field, object)
	case "new-node":
		r.declare(name{aNode, field.Text, r.application.Text}, field, r.within)
	case "new-source":
		r.declared[name{"source", field.Text, r.application.Text}] = nil
	case "switch", "host", "application":
		r.use(name{rule, field.Text, ""}, field)
	case "node":
		r.use(name{aNode, field.Text, r.application.Text}, field)
	case "reply":
		if _, toSource := r.declared[name{"source", field.Text, r.application.Text}]; toSource {
			r.need(4, field)
		}
	case "source":
		if app := object.Field("application"); app != nil {
			r.use(name{rule, field.Text, app.Text}, field)
		}
	case "part", "link": // A part is a host or a link.
		switch {
		case field.Kind != document.List:
			r.use(name{"host", field.Text, ""}, field)
		case len(field.Items) == 2:
			r.use(linkName(&field.Items[0], &field.Items[1]), field)
		default:
			r.Add(field, `want the two switches of a link, as ["gate", "office"]`)
		}
	}
}

func linkName(a, b *document.Node) name {
	return name{"link", min(a.Text, b.Text), max(a.Text, b.Text)}
}

func (r *reader) declare(n name, field, within *document.Node) {
	if earlier, taken := r.declared[n]; taken && earlier == within {
		r.Add(field, "another %s has the name %v", n.kind, field)
	}
	r.declared[n] = within
}

func (r *reader) use(n name, field *document.Node) {
	if _, known := r.declared[n]; !known && (n.text != "" || field.Name != "pin") {
		r.pending = append(r.pending, use{n, field})
	}
}

func (r *reader) checkNames() {
	for _, u := range r.pending {
		switch _, known := r.declared[u.name]; {
		case known:
		case u.kind == "link":
			r.Add(u.field, "no link joins %.40q and %.40q", u.text, u.second)
		case u.second != "":
			r.Add(u.field, "%.40q has no %s %.40q", u.second, u.kind, u.text)
		default:
			r.Add(u.field, "unknown %s %.40q", u.kind, u.text)
		}
	}
}
