package gateway_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/edgesched/edgesched/prioritize/gateway"
)

// A repeat is harmless, and other content under the same name goes beside it.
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

	_ = g.Close()
	_ = os.RemoveAll(dir)
	// Output:
	// 200 {"result":"OK!","stored":"monday/grid/1.png"}
	// 200 {"result":"OK!","stored":"monday/grid/1.png","repeat":true}
	// 200 {"result":"OK!","stored":"monday/grid/1~16367aac.png"}
}
