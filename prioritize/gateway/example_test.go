package gateway_test

import (
	"fmt"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/edgesched/edgesched/prioritize/gateway"
)

// A repeat is harmless. A new version takes the name, and the earlier one moves beside it.
func Example() {
	dir, err := os.MkdirTemp("", "store")
	if err != nil {
		log.Fatal(err)
	}
	g, err := gateway.New(dir, nil)
	if err != nil {
		log.Fatal(err)
	}

	for _, content := range []string{"first", "first", "second"} {
		request := httptest.NewRequest(http.MethodPost, "/stream/monday", strings.NewReader(content))
		request.Header.Set("X-HASTE-original_filename", "grid/1.png")
		response := httptest.NewRecorder()
		g.ServeHTTP(response, request)
		fmt.Print(response.Code, " ", response.Body)
	}

	fmt.Println(fs.Glob(os.DirFS(dir), "monday/grid/*"))

	_ = g.Close()
	_ = os.RemoveAll(dir)
	// Output:
	// 200 {"result":"OK!","stored":"monday/grid/1.png"}
	// 200 {"result":"OK!","stored":"monday/grid/1.png","repeat":true}
	// 200 {"result":"OK!","stored":"monday/grid/1.png"}
	// [monday/grid/1.png monday/grid/1~a7937b64.png] <nil>
}
