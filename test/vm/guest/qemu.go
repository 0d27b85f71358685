//go:build linux

package guest

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
)

// The disk is NVMe because the kernel has that driver built in, so no initrd has to be unpacked. The kernel's
// defences and watchdogs only cost time under emulation, and a program at a new address is translated anew.
const kernelArguments = "root=/dev/nvme0n1 rootwait rw console=ttyS0 loglevel=4 net.ifnames=0 " +
	"mitigations=off norandmaps init_on_alloc=0 nowatchdog no_timer_check tsc=reliable audit=0 cryptomgr.notests " +
	"TERM=dumb systemd.mask=getty.target systemd.getty_auto=no systemd.condition_needs_update=no"

func accelerator(t *testing.T) []string {
	t.Helper()
	setting := os.Getenv("SLIPWAY_VM_ACCEL")
	require.Contains(t, []string{"", "tcg", "kvm"}, setting, "SLIPWAY_VM_ACCEL")
	if setting == "kvm" {
		return []string{"-accel", "kvm", "-cpu", "host"}
	}
	// This CPU has AES instructions, but no AVX, which is costly to emulate.
	return []string{"-accel", "tcg,thread=multi,tb-size=1024", "-cpu", "Westmere,+rdrand"}
}

func (n *Network) qemuArguments(guest *Guest, private privateInterface, firstBoot []byte) []string {
	n.t.Helper()
	credential := "io.systemd.credential.binary:first-boot=" + base64.StdEncoding.EncodeToString(firstBoot)
	return append(accelerator(n.t),
		"-machine", "q35,sata=off,smm=off",
		"-smp", fmt.Sprint(n.cpus),
		"-m", "3072",
		"-nodefaults",
		"-display", "none",
		"-serial", "stdio",
		"-uuid", uuid.NewString(),
		"-smbios", "type=11,value="+credential,
		"-kernel", filepath.Join(n.debian, "vmlinuz"),
		"-append", kernelArguments,
		"-drive", "if=none,id=disk,format=qcow2,cache=unsafe,file="+n.overlay(),
		"-device", "nvme,serial=disk,drive=disk",
		"-netdev", n.outsideBackend(guest),
		"-device", fmt.Sprintf("virtio-net-pci,netdev=outside,romfile=,mac=52:54:00:00:00:%02x", n.guests),
		"-netdev", private.backend+",id=private",
		"-device", fmt.Sprintf("virtio-net-pci,netdev=private,romfile=,mac=52:54:00:00:01:%02x", n.guests),
	)
}

// outsideBackend lets the test reach the guest's SSH and API ports, and the guest reach only the test's servers.
func (n *Network) outsideBackend(guest *Guest) string {
	options := []string{
		"user,id=outside,restrict=on,ipv6=off",
		fmt.Sprintf("hostfwd=tcp:127.0.0.1:%d-:22", guest.SSHPort),
		fmt.Sprintf("hostfwd=tcp:127.0.0.1:%d-:6443", guest.APIPort),
	}
	busybox := shellescape.Quote(n.debianProgram("usr/bin/busybox"))
	for address, server := range n.servers {
		// QEMU opens a new connection for each of the guest's only if it forwards to a command.
		hostAndPort := strings.Replace(server, ":", " ", 1)
		options = append(options, fmt.Sprintf("guestfwd=tcp:%s-cmd:%s nc %s", address, busybox, hostAndPort))
	}
	return strings.Join(options, ",")
}

// startQEMU runs QEMU until the test ends, and returns a context that ends when QEMU does. A failed test shows the
// end of the console.
func startQEMU(t *testing.T, name string, arguments []string) context.Context {
	t.Helper()
	console, err := os.Create(filepath.Join(t.TempDir(), "console.log"))
	require.NoError(t, err)
	// This is not the test's context, which ends before cleanups such as destroying a stack have run.
	keepRunning, stop := context.WithCancel(context.Background())
	running, ended := context.WithCancel(context.Background())
	cmd := exec.CommandContext(keepRunning, "qemu-system-x86_64", arguments...)
	cmd.Stdout, cmd.Stderr = console, console
	// A test that times out runs no cleanup. The signal comes when the starting thread ends, so that thread is kept.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer ended()
		err := cmd.Run()
		if keepRunning.Err() == nil {
			fmt.Fprintln(console, "QEMU ended:", err)
		}
	}()
	t.Cleanup(func() {
		stop()
		<-running.Done()
		console.Close()
		if text, err := os.ReadFile(console.Name()); t.Failed() && err == nil {
			t.Logf("the console of %s:\n%s", name, tail(text))
		}
	})
	return running
}
