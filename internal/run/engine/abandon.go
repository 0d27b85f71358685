package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"
)

// Abandon has Slipway's plugin remove what a killed run has made of one of its resources. The plugin knows such a
// request by the missing ID.
func (s *Stack) Abandon(ctx context.Context, resource apitype.ResourceV3) error {
	inputs, err := Inputs[*structpb.Struct](resource)
	if err != nil {
		return err
	}
	address := fmt.Sprintf("127.0.0.1:%d", s.pluginPort)
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	request := &pulumirpc.DeleteRequest{Urn: string(resource.URN), Properties: inputs}
	if _, err := pulumirpc.NewResourceProviderClient(conn).Delete(ctx, request); err != nil {
		return errors.New(status.Convert(err).Message())
	}
	return nil
}
