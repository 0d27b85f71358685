//go:build linux

package guest

import (
	"net"
	"net/netip"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// hub joins the guests' private interfaces. QEMU sends each Ethernet frame as a datagram, and the hub repeats it to
// the other guests. Unlike a stream, that lets no busy or dead guest hold up the rest.
type hub struct {
	conn  *net.UDPConn
	mutex sync.Mutex
	ports []netip.AddrPort
}

func listenUDP(t *testing.T) *net.UDPConn {
	t.Helper()
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	return conn
}

func newHub(t *testing.T) *hub {
	t.Helper()
	h := &hub{conn: listenUDP(t)}
	t.Cleanup(func() { h.conn.Close() })
	go h.repeat()
	return h
}

// addPort returns the options of a QEMU socket backend for one more guest.
func (h *hub) addPort(t *testing.T) string {
	t.Helper()
	free := listenUDP(t)
	defer free.Close()
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.ports = append(h.ports, netip.MustParseAddrPort(free.LocalAddr().String()))
	return "udp=" + h.conn.LocalAddr().String() + ",localaddr=" + free.LocalAddr().String()
}

func (h *hub) repeat() {
	frame := make([]byte, 1<<16)
	for {
		size, sender, err := h.conn.ReadFromUDPAddrPort(frame)
		if err != nil {
			return
		}
		h.mutex.Lock()
		for _, port := range h.ports {
			if port != sender {
				_, _ = h.conn.WriteToUDPAddrPort(frame[:size], port) // A network may lose frames.
			}
		}
		h.mutex.Unlock()
	}
}
