// Command whoami stands in for the image of examples/hello, whose source no Go module holds. It takes the same
// arguments, and answers with its name, its host and the request.
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"time"
)

func main() {
	address := flag.String("address", "", "the address to listen on; all of them if empty")
	port := flag.String("port", "80", "the port to listen on")
	name := flag.String("name", "", "the name to answer with")
	flag.Parse()
	host, err := os.Hostname()
	if err != nil {
		log.Fatal(err)
	}
	http.HandleFunc("/health", func(http.ResponseWriter, *http.Request) {})
	http.HandleFunc("/", func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		fmt.Fprintf(w, "Name: %s\nHostname: %s\nRemoteAddr: %s\n", *name, host, request.RemoteAddr)
		_ = request.Write(w)
	})
	server := &http.Server{Addr: net.JoinHostPort(*address, *port), ReadHeaderTimeout: time.Minute}
	log.Fatal(server.ListenAndServe())
}
