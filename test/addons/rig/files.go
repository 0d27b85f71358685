//go:build addons && linux

package rig

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// programPath is where a pod finds its program.
	programPath = "/program"
	accountPath = "/var/run/secrets/kubernetes.io/serviceaccount"
)

// library matches a path in what ldd prints.
var library = regexp.MustCompile(`/\S+`)

// files has contents by their path.
type files map[string][]byte

func (p *pod) root() string { return filepath.Join(p.rig.dir, p.Namespace+"_"+p.Name) }

// createRoot stands in for the image: it has the program, its libraries and the pod's volumes.
func (p *pod) createRoot(ctx context.Context, program string) error {
	folders := []string{"/tmp"}
	for _, mount := range p.container().VolumeMounts {
		folders = append(folders, mount.MountPath)
	}
	for _, folder := range folders {
		if err := os.MkdirAll(filepath.Join(p.root(), folder), 0o700); err != nil {
			return err
		}
	}
	sources := map[string]string{programPath: program}
	// The shell is here for the loader, which ldd does not list for a program that needs nothing else, such as Traefik.
	for _, linked := range []string{program, "/bin/sh"} {
		libraries, _ := exec.CommandContext(ctx, "ldd", linked).Output() // ldd fails for a static program.
		for _, path := range library.FindAllString(string(libraries), -1) {
			sources[path] = path
		}
	}
	for path, source := range sources {
		out, err := exec.CommandContext(ctx, "install", "-D", source, filepath.Join(p.root(), path)).CombinedOutput()
		if err != nil {
			return fmt.Errorf("copying %s: %w: %s", source, err, out)
		}
	}
	if slices.Contains(folders, accountPath) {
		if err := p.writeAccount(ctx); err != nil {
			return err
		}
	}
	return p.refreshFiles(ctx)
}

// writeAccount gives the pod the rights of its ServiceAccount, and no others.
func (p *pod) writeAccount(ctx context.Context) error {
	accounts := p.rig.Client.CoreV1().ServiceAccounts(p.Namespace)
	request := &authenticationv1.TokenRequest{}
	token, err := accounts.CreateToken(ctx, p.Spec.ServiceAccountName, request, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	return p.write(accountPath, files{
		"token":     []byte(token.Status.Token),
		"namespace": []byte(p.Namespace),
		"ca.crt":    p.rig.access.CAData,
	})
}

// refreshFiles writes what may change while the pod runs. That is how MetalLB gets its webhook's certificate.
func (p *pod) refreshFiles(ctx context.Context) error {
	sources := map[string]corev1.VolumeSource{}
	for _, volume := range p.Spec.Volumes {
		sources[volume.Name] = volume.VolumeSource
	}
	for _, mount := range p.container().VolumeMounts {
		content, err := p.volume(ctx, sources[mount.Name])
		if err != nil {
			return err
		}
		if err := p.write(mount.MountPath, content); err != nil {
			return err
		}
	}
	p.rig.mutex.Lock()
	defer p.rig.mutex.Unlock()
	return p.write("/etc", files{
		"hosts":                         []byte(p.rig.hosts),
		"resolv.conf":                   fmt.Appendf(nil, "nameserver %s\n", resolver.Addr()),
		"ssl/certs/ca-certificates.crt": []byte(p.rig.trusted),
	})
}

// volume returns the files of a Secret or a ConfigMap. Any other volume starts empty.
func (p *pod) volume(ctx context.Context, source corev1.VolumeSource) (files, error) {
	content := files{}
	api := p.rig.Client.CoreV1()
	switch {
	case source.Secret != nil:
		secret, err := api.Secrets(p.Namespace).Get(ctx, source.Secret.SecretName, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		maps.Copy(content, secret.Data)
	case source.ConfigMap != nil:
		configMap, err := api.ConfigMaps(p.Namespace).Get(ctx, source.ConfigMap.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		for name, text := range configMap.Data {
			content[name] = []byte(text)
		}
	}
	return content, nil
}

// write replaces files whole, and only those that differ, since programs watch them.
func (p *pod) write(folder string, content files) error {
	for name, data := range content {
		path := filepath.Join(p.root(), folder, name)
		old, err := os.ReadFile(path)
		if err == nil && bytes.Equal(old, data) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		draft := p.root() + ".draft"
		if err := os.WriteFile(draft, data, 0o600); err != nil {
			return err
		}
		if err := os.Rename(draft, path); err != nil {
			return err
		}
	}
	return nil
}
