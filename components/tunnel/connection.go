package tunnel

import (
	"fmt"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/scope"
	"github.com/slipway-platform/slipway/internal/addon/workload"
)

// connection is what the pods need to run one tunnel, by token or by credentials.
type connection struct {
	// args follow the shared ones, and hold the run command.
	args    []string
	env     corev1.EnvVarArray
	volumes corev1.VolumeArray
	mounts  corev1.VolumeMountArray
	// checksums are pod annotations. cloudflared reads its secret and routes only at start.
	checksums pulumi.StringMap
}

func connectWithToken(scope *scope.Scope, s config.Tunnel, given pulumi.StringInput) (*connection, error) {
	token := s.Token.Output()
	if given != nil {
		token = pulumi.ToSecret(given.ToStringOutput()).(pulumi.StringOutput).ApplyT(func(text string) (string, error) {
			clean, err := config.CheckTunnelToken(text)
			if err != nil {
				return "", fmt.Errorf("tunnel.token: the value %w", err)
			}
			return clean, nil
		}).(pulumi.StringOutput)
	}
	secret, checksums, err := newSecret(scope, "token", "token", token)
	if err != nil {
		return nil, err
	}
	return &connection{
		args: []string{"run"},
		env: corev1.EnvVarArray{&corev1.EnvVarArgs{
			Name: pulumi.String("TUNNEL_TOKEN"),
			ValueFrom: &corev1.EnvVarSourceArgs{
				SecretKeyRef: &corev1.SecretKeySelectorArgs{Name: secret.Metadata.Name(), Key: pulumi.String("token")},
			},
		}},
		checksums: checksums,
	}, nil
}

func connectWithCredentials(scope *scope.Scope, s config.Tunnel, ingress pulumi.StringInput) (*connection, error) {
	const credentialsDir, configDir = "/etc/cloudflared/credentials", "/etc/cloudflared/config"
	secret, checksums, err := newSecret(scope, "credentials", "credentials.json", s.Credentials.Output())
	if err != nil {
		return nil, err
	}
	// The ID is no secret, as it stands in DNS, but it cannot be read from sealed credentials.
	id := s.Credentials.String()
	if credentials, err := config.ParseTunnelCredentials(string(s.Credentials)); err == nil {
		id = credentials.TunnelID.String()
	}
	if ingress == nil {
		ingress = pulumi.String("")
	}
	file := ingress.ToStringOutput().ApplyT(func(url string) (string, error) { return configFile(s.Routes, url) }).(pulumi.StringOutput)
	configMap, err := corev1.NewConfigMap(scope.Ctx, scope.Name("routes"), &corev1.ConfigMapArgs{
		Metadata: scope.Meta(appName + "-routes"),
		Data:     pulumi.StringMap{"config.yaml": file},
	}, scope.Parent)
	if err != nil {
		return nil, err
	}
	checksums["checksum/routes"] = file.ApplyT(workload.Checksum).(pulumi.StringOutput)
	return &connection{
		args: []string{"--config", configDir + "/config.yaml", "run", "--credentials-file", credentialsDir + "/credentials.json", id},
		volumes: corev1.VolumeArray{
			&corev1.VolumeArgs{Name: pulumi.String("credentials"), Secret: &corev1.SecretVolumeSourceArgs{SecretName: secret.Metadata.Name()}},
			&corev1.VolumeArgs{Name: pulumi.String("config"), ConfigMap: &corev1.ConfigMapVolumeSourceArgs{Name: configMap.Metadata.Name()}},
		},
		mounts: corev1.VolumeMountArray{
			&corev1.VolumeMountArgs{Name: pulumi.String("credentials"), MountPath: pulumi.String(credentialsDir), ReadOnly: pulumi.Bool(true)},
			&corev1.VolumeMountArgs{Name: pulumi.String("config"), MountPath: pulumi.String(configDir), ReadOnly: pulumi.Bool(true)},
		},
		checksums: checksums,
	}, nil
}

func newSecret(scope *scope.Scope, role, key string, value pulumi.StringOutput) (*corev1.Secret, pulumi.StringMap, error) {
	secret, err := corev1.NewSecret(scope.Ctx, scope.Name(role), &corev1.SecretArgs{
		Metadata:   scope.Meta(appName + "-" + role),
		StringData: pulumi.StringMap{key: value},
	}, scope.Parent)
	return secret, pulumi.StringMap{"checksum/secret": value.ApplyT(workload.Checksum).(pulumi.StringOutput)}, err
}

// rule is one entry of cloudflared's ingress list.
type rule struct {
	Hostname      string         `json:"hostname,omitempty"`
	Path          string         `json:"path,omitempty"`
	Service       string         `json:"service"`
	OriginRequest *originRequest `json:"originRequest,omitempty"`
}

type originRequest struct {
	NoTLSVerify    bool `json:"noTLSVerify"`
	MatchSNIToHost bool `json:"matchSNItoHost"`
}

func configFile(routes []config.Route, ingress string) (string, error) {
	var rules []rule
	for _, route := range routes {
		r := rule{Hostname: route.Hostname, Path: route.Path, Service: route.Service}
		if address, err := config.ParseServiceAddress(route.Service); err == nil {
			r.Service = fmt.Sprintf("http://%s.%s:%d", address.Name, address.Namespace, address.Port)
		} else if route.Service == "" {
			// HTTPS, or the ingress's redirect would loop. The hop stays inside the cluster, and the ingress may
			// have only a self-signed certificate for the host.
			r.Service, r.OriginRequest = ingress, &originRequest{NoTLSVerify: true, MatchSNIToHost: true}
		}
		rules = append(rules, r)
	}
	data, err := yaml.Marshal(map[string][]rule{"ingress": append(rules, rule{Service: "http_status:404"})})
	return string(data), err
}
