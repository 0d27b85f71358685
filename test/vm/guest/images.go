//go:build linux

package guest

import (
	"archive/tar"
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
)

// ShellImage is the name, under the registry, of an image that holds BusyBox.
const ShellImage = "test/shell"

// Layer is a part of Debian that images share. debian.sh makes them.
type Layer string

// The layers. BusyBox stands alone, and the others need LibC.
const (
	LibC      Layer = "libc"
	Netfilter Layer = "netfilter"
	Utilities Layer = "utilities"
	BusyBox   Layer = "shell"
)

// Image is a container image that is put together from what is at hand.
type Image struct {
	// Name has the publisher's registry and no tag, as in quay.io/cilium/cilium. Every tag gives this image.
	Name       string
	Entrypoint []string
	// User is a number. Empty means root.
	User   string
	Layers []Layer
	// Files holds local files, by their path in the image. All of them may be executed.
	Files map[string]string
	// Links holds the targets of symbolic links, by their path in the image.
	Links map[string]string
}

// ProgramImage holds one program, under a name on PATH.
func ProgramImage(image, name, program string, arguments ...string) Image {
	return Image{
		Name:       image,
		Entrypoint: append([]string{name}, arguments...),
		Layers:     []Layer{LibC},
		Files:      map[string]string{"usr/local/bin/" + name: program},
	}
}

// AddImages puts images in the registry. Call it before any guest boots.
func (n *Network) AddImages(images ...Image) {
	n.t.Helper()
	for _, image := range images {
		var layers []descriptor
		for _, layer := range image.Layers {
			data, err := os.ReadFile(filepath.Join(n.debian, string(layer)+".tar"))
			require.NoError(n.t, err)
			layers = append(layers, n.registry.addBlob(layerType, data))
		}
		layers = append(layers, n.registry.addBlob(layerType, n.topLayer(image)))
		n.registry.addImage(image, layers...)
	}
}

// topLayer is the same for the same files, so a node pulls a program once however many images hold it.
func (n *Network) topLayer(image Image) []byte {
	n.t.Helper()
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	for _, path := range slices.Sorted(maps.Keys(image.Files)) {
		data, err := os.ReadFile(image.Files[path])
		require.NoError(n.t, err)
		require.NoError(n.t, archive.WriteHeader(&tar.Header{Name: path, Mode: 0o755, Size: int64(len(data))}))
		_, err = archive.Write(data)
		require.NoError(n.t, err)
	}
	for _, path := range slices.Sorted(maps.Keys(image.Links)) {
		link := &tar.Header{Typeflag: tar.TypeSymlink, Name: path, Linkname: image.Links[path], Mode: 0o777}
		require.NoError(n.t, archive.WriteHeader(link))
	}
	require.NoError(n.t, archive.Close())
	return layer.Bytes()
}

// workerImages are what kubeadm puts on every node, and a shell for the tests' own pods.
func (n *Network) workerImages() []Image {
	return []Image{
		ProgramImage("registry.k8s.io/coredns/coredns", "coredns", coreDNS.Path(n.t)),
		ProgramImage("registry.k8s.io/pause", "pause", n.debianProgram("usr/bin/catatonit"), "-P"),
		{Name: ShellImage, Layers: []Layer{BusyBox}},
	}
}

// controlPlaneImages are the rest of what kubeadm asks for.
func (n *Network) controlPlaneImages() []Image {
	proxy := ProgramImage("registry.k8s.io/kube-proxy", "kube-proxy", n.kubernetesProgram("kube-proxy"))
	proxy.Layers = append(proxy.Layers, Netfilter)
	images := []Image{proxy, ProgramImage("registry.k8s.io/etcd", "etcd", harness.Sandbox.Etcd)}
	for _, name := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		images = append(images, ProgramImage("registry.k8s.io/"+name, name, n.kubernetesProgram(name)))
	}
	return images
}
