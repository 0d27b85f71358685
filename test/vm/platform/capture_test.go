//go:build vm && charts && linux

package platform

import (
	"encoding/binary"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// capture returns the Ethernet frames that pass a device, in either direction, while traffic runs.
func capture(t *testing.T, device string, traffic func()) [][]byte {
	t.Helper()
	link, err := net.InterfaceByName(device)
	require.NoError(t, err)
	descriptor, err := unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	require.NoError(t, err)
	socket := os.NewFile(uintptr(descriptor), device)
	defer socket.Close()
	everyProtocol := binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, unix.ETH_P_ALL))
	require.NoError(t, unix.Bind(descriptor, &unix.SockaddrLinklayer{Protocol: everyProtocol, Ifindex: link.Index}))

	var frames [][]byte
	done := make(chan struct{})
	go func() {
		defer close(done)
		buffer := make([]byte, 1<<17)
		for {
			size, err := socket.Read(buffer)
			if err != nil {
				return
			}
			frames = append(frames, append([]byte(nil), buffer[:size]...))
		}
	}()
	traffic()
	// The last frames may still be in the socket.
	require.NoError(t, socket.SetReadDeadline(time.Now().Add(time.Second)))
	<-done
	return frames
}

// wireGuardBytes adds up the frames that are UDP, in IPv4 without options, to Cilium's WireGuard port.
func wireGuardBytes(frames [][]byte) int {
	total := 0
	// These are the offsets of three fields in a frame.
	const etherType, protocol, destinationPort = 12, 23, 36
	const wireGuardPort = 51871
	for _, frame := range frames {
		if len(frame) < destinationPort+2 || binary.BigEndian.Uint16(frame[etherType:]) != unix.ETH_P_IP {
			continue
		}
		if frame[protocol] == unix.IPPROTO_UDP && binary.BigEndian.Uint16(frame[destinationPort:]) == wireGuardPort {
			total += len(frame)
		}
	}
	return total
}
