package sdk

import (
	"cmp"
	"context"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azqueue"

	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/fault"
)

type azureQueue struct {
	Client
	account *azqueue.ServiceClient
	name    string
}

func (c Client) openAzureQueue(at cloud.QueueAddress) (cloud.Queue, error) {
	access, err := c.Credentials.Azure()
	if err != nil {
		return nil, err
	}
	account, name, _ := strings.Cut(at.Name, "/")
	// The environment's credentials are not for the public cloud if its blobs are elsewhere.
	beside := strings.Replace(cmp.Or(access.Endpoint, "https://"+account+".blob.core.windows.net"), ".blob.", ".queue.", 1)
	if at.Endpoint == "" && beside == access.Endpoint {
		return nil, fault.Usagef("cloud.azure.endpoint is that of blobs; give the queue %s an endpoint of its own in millrace.yaml", at.Name)
	}
	service, err := azureQueueService(access, account, strings.TrimSuffix(cmp.Or(at.Endpoint, beside), "/")+"/")
	if err != nil {
		return nil, noAzureLogin(err)
	}
	return azureQueue{c, service, name}, nil
}

func azureQueueService(access cloud.Azure, account, address string) (*azqueue.ServiceClient, error) {
	options := &azqueue.ClientOptions{}
	options.Telemetry.Disabled, options.Retry.MaxRetries = true, -1 // the caller retries
	if token := access.SASToken.Reveal(); token != "" {
		return azqueue.NewServiceClientWithNoCredential(address+"?"+strings.TrimPrefix(token, "?"), options)
	}
	if key := access.AccountKey.Reveal(); key != "" {
		shared, err := azqueue.NewSharedKeyCredential(account, key)
		if err != nil {
			return nil, err
		}
		return azqueue.NewServiceClientWithSharedKeyCredential(address, shared, options)
	}
	identity, err := azureIdentity(access)
	if err != nil {
		return nil, err
	}
	return azqueue.NewServiceClient(address, identity, options)
}

func (q azureQueue) Receive(ctx context.Context) (all []cloud.Delivery, _ error) {
	received, err := q.account.NewQueueClient(q.name).DequeueMessages(ctx, &azqueue.DequeueMessagesOptions{NumberOfMessages: new(int32(batchSize))})
	for _, m := range received.Messages {
		text := func(field *string) string { return *cmp.Or(field, new(string)) }
		all = append(all, cloud.Delivery{ID: text(m.MessageID), Receipt: text(m.PopReceipt), Body: []byte(text(m.MessageText))})
	}
	return all, q.Explain(err)
}

func (q azureQueue) Acknowledge(ctx context.Context, d cloud.Delivery) error {
	_, err := q.account.NewQueueClient(q.name).DeleteMessage(ctx, d.ID, d.Receipt, nil)
	return q.Explain(err)
}

func (q azureQueue) Send(ctx context.Context, to string, body []byte) error {
	_, err := q.account.NewQueueClient(to).EnqueueMessage(ctx, string(body), nil)
	return q.Explain(err)
}

func (azureQueue) Close() error { return nil }
