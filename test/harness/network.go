package harness

import (
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
)

// Forward joins each connection of a listener to one that dial makes, until the listener is closed.
func Forward(listener net.Listener, dial func() (net.Conn, error)) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go relay(client, dial)
	}
}

func relay(client net.Conn, dial func() (net.Conn, error)) {
	defer client.Close()
	server, err := dial()
	if err != nil {
		return
	}
	defer server.Close()
	var directions sync.WaitGroup
	directions.Go(func() { copyToEnd(server, client) })
	directions.Go(func() { copyToEnd(client, server) })
	directions.Wait()
}

// copyToEnd leaves the other direction open, since `docker exec` reads its output after the end of its input.
func copyToEnd(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	_ = to.(interface{ CloseWrite() error }).CloseWrite()
}

// EnvWithoutProxies is the environment for a process in a network namespace, from which no proxy can be reached.
func EnvWithoutProxies() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return strings.HasSuffix(strings.ToLower(name), "_proxy")
	})
}
