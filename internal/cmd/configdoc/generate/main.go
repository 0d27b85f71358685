// Command generate writes the JSON Schema and the config reference into the checkout that its argument names.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/slipway-platform/slipway/internal/cmd/configdoc"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generate CHECKOUT")
	}
	files, err := configdoc.Files(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(os.Args[1], name), data, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
