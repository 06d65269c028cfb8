// Package report writes a [plan.Plan]: as text for a terminal, as JSON for a
// program, and as one web page for the person who pays.
//
// The text and the page fold applications that have the same SLAs, operators and
// verdict into one row, with the worst of their figures. The JSON folds nothing.
package report

import (
	"embed"
	"html/template"
	"io"

	"github.com/edgesched/edgesched/placement/plan"
)

//go:embed page.html page.css
var files embed.FS

var page = template.Must(template.New("page.html").Funcs(template.FuncMap{"list": list, "percent": percent}).ParseFS(files, "page.*"))

// WriteHTML writes one self-contained page under a title, such as the scenario's
// name. The page has no script and fetches nothing.
func WriteHTML(w io.Writer, p *plan.Plan, title string) error {
	s := summarize(p)
	return page.Execute(w, struct {
		*summary
		Title string
		Map   *drawing
	}{s, title, draw(p, s.network)})
}
