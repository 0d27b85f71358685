package tunnel

import (
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/scope"
	"github.com/slipway-platform/slipway/internal/addon/workload"
)

// Where the pods of a tunnel with credentials find their files.
const (
	credentialsDir = "/etc/cloudflared/credentials"
	configDir      = "/etc/cloudflared/config"
)

// connection is what the pods need to run one tunnel, by token or by credentials.
type connection struct {
	// args follow the arguments that every tunnel has, and hold the run command.
	args    pulumi.StringArray
	env     corev1.EnvVarArray
	volumes corev1.VolumeArray
	mounts  corev1.VolumeMountArray
	// checksums are pod annotations that restart the pods, since cloudflared reads its secret and routes only once.
	checksums pulumi.StringMap
}

func newConnection(objects *scope.Scope, args Args) (*connection, error) {
	if args.Credentials != nil {
		return connectWithCredentials(objects, args)
	}
	return connectWithToken(objects, args.Token)
}

func connectWithToken(objects *scope.Scope, token pulumi.StringInput) (*connection, error) {
	secret, err := newSecret(objects, "token", pulumi.StringMap{"token": token})
	if err != nil {
		return nil, err
	}
	tokenVariable := &corev1.EnvVarArgs{
		Name: pulumi.String("TUNNEL_TOKEN"),
		ValueFrom: &corev1.EnvVarSourceArgs{
			SecretKeyRef: &corev1.SecretKeySelectorArgs{Name: secret.Metadata.Name(), Key: pulumi.String("token")},
		},
	}
	return &connection{
		args:      pulumi.StringArray{pulumi.String("run")},
		env:       corev1.EnvVarArray{tokenVariable},
		checksums: pulumi.StringMap{"checksum/secret": checksum(token)},
	}, nil
}

func connectWithCredentials(objects *scope.Scope, args Args) (*connection, error) {
	secret, err := newSecret(objects, "credentials", pulumi.StringMap{"credentials.json": args.Credentials})
	if err != nil {
		return nil, err
	}
	routes := routesFile(args)
	configMap, err := corev1.NewConfigMap(objects.Ctx, objects.Name("routes"), &corev1.ConfigMapArgs{
		Metadata: objects.Meta(appName + "-routes"),
		Data:     pulumi.StringMap{"config.yaml": routes},
	}, objects.Parent)
	if err != nil {
		return nil, err
	}
	command := pulumi.ToStringArray([]string{
		"--config", configDir + "/config.yaml",
		"run",
		"--credentials-file", credentialsDir + "/credentials.json",
	})
	return &connection{
		args: append(command, tunnelID(args.Credentials)),
		volumes: corev1.VolumeArray{
			&corev1.VolumeArgs{
				Name:   pulumi.String("credentials"),
				Secret: &corev1.SecretVolumeSourceArgs{SecretName: secret.Metadata.Name()},
			},
			&corev1.VolumeArgs{
				Name:      pulumi.String("config"),
				ConfigMap: &corev1.ConfigMapVolumeSourceArgs{Name: configMap.Metadata.Name()},
			},
		},
		mounts: corev1.VolumeMountArray{
			readOnlyMount("credentials", credentialsDir),
			readOnlyMount("config", configDir),
		},
		checksums: pulumi.StringMap{
			"checksum/secret": checksum(args.Credentials),
			"checksum/routes": checksum(routes),
		},
	}, nil
}

// tunnelID reads the ID from the credentials. It is no secret, as it stands in DNS.
func tunnelID(credentials pulumi.StringInput) pulumi.StringOutput {
	id := credentials.ToStringOutput().ApplyT(func(text string) string {
		parsed, err := config.ParseTunnelCredentials(text)
		if err != nil {
			// The credentials were checked, so these are still encrypted, as they are in a plan.
			return config.Deferred.String()
		}
		return parsed.TunnelID.String()
	})
	return pulumi.Unsecret(id).(pulumi.StringOutput)
}

func newSecret(objects *scope.Scope, role string, data pulumi.StringMap) (*corev1.Secret, error) {
	return corev1.NewSecret(objects.Ctx, objects.Name(role), &corev1.SecretArgs{
		Metadata:   objects.Meta(appName + "-" + role),
		StringData: data,
	}, objects.Parent)
}

func readOnlyMount(volume, path string) *corev1.VolumeMountArgs {
	return &corev1.VolumeMountArgs{
		Name:      pulumi.String(volume),
		MountPath: pulumi.String(path),
		ReadOnly:  pulumi.Bool(true),
	}
}

func checksum(text pulumi.StringInput) pulumi.StringOutput {
	return text.ToStringOutput().ApplyT(workload.Checksum).(pulumi.StringOutput)
}
