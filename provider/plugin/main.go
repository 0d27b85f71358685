package plugin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
)

// Main is the whole of the plugin's executable. It serves the Pulumi engine that started it until that goes away, and
// exits the process on an error.
func Main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	if len(os.Args) < 2 {
		return errors.New("this is a Pulumi plugin; Pulumi starts it")
	}
	// The engine's address is the last argument, after any logging flags.
	engine := os.Args[len(os.Args)-1]
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := rpcutil.Healthcheck(ctx, engine, time.Minute, stop); err != nil {
		return err
	}
	port, err := Serve(ctx, engine)
	if err != nil {
		return err
	}
	// The engine reads the port from the plugin's standard output.
	fmt.Println(port)
	<-ctx.Done()
	return nil
}
