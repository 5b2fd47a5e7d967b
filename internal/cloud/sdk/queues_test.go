package sdk

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"cloud.google.com/go/pubsub/v2/pstest"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/testserver"
)

// queueRig is an emulator with an empty queue, to which Send writes under the name launches.
type queueRig struct {
	client Client
	at     cloud.QueueAddress
	// held counts the messages that the emulator still has, in flight or not.
	held func() int
}

func checkQueue(t *testing.T, s queueRig) {
	ctx := t.Context()
	queue := must(s.client.OpenQueue(ctx, s.at))
	defer queue.Close()
	odd := []byte(`{"job": "Größe <&> \"€\""}`)
	for _, body := range [][]byte{odd, bytes.Repeat([]byte("x"), s.at.Service.MaxBytes())} {
		if err := queue.Send(ctx, "launches", body); err != nil {
			t.Fatal(err)
		}
		var got []cloud.Delivery
		for len(got) == 0 {
			got = must(queue.Receive(ctx))
		}
		if len(got) != 1 || got[0].ID == "" || !bytes.Equal(got[0].Body, body) || s.held() != 1 {
			t.Fatalf("got %.200q, with %d held", got, s.held())
		}
		if err := queue.Acknowledge(ctx, got[0]); err != nil || s.held() != 0 {
			t.Fatalf("acknowledging gave %v, and left %d", err, s.held())
		}
	}
	if err := queue.Send(ctx, "absent", odd); err == nil || fault.IsTransient(err) {
		t.Errorf("an absent queue gave %v", err)
	}

	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer down.Close()
	s.at.Endpoint = down.URL
	away := must(s.client.OpenQueue(ctx, s.at))
	defer away.Close()
	if _, err := away.Receive(ctx); !fault.IsTransient(err) {
		t.Errorf("an outage gave %v", err)
	}
}

func TestSQSQueue(t *testing.T) {
	t.Parallel()
	c, at := Client{cloud.Fixed{ForAWS: amazon(testserver.StartMoto(t))}}, cloud.QueueAddress{Service: cloud.SQS, Name: "launches", Region: "eu-north-1"}
	api := sqs.NewFromConfig(must(c.awsConfig(t.Context(), at.Region)))
	url := must(api.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: &at.Name})).QueueUrl
	checkQueue(t, queueRig{c, at, func() int {
		counts := must(api.GetQueueAttributes(t.Context(), &sqs.GetQueueAttributesInput{QueueUrl: url, AttributeNames: []types.QueueAttributeName{"All"}})).Attributes
		return must(strconv.Atoi(counts["ApproximateNumberOfMessages"])) + must(strconv.Atoi(counts["ApproximateNumberOfMessagesNotVisible"]))
	}})
}

func TestAzureQueue(t *testing.T) {
	t.Parallel()
	access := cloud.Azure{AccountKey: secret.NewValue(testserver.AzuriteKey), Endpoint: "http://127.0.0.1:1/test"}
	c, at := Client{cloud.Fixed{ForAzure: access}}, cloud.QueueAddress{Service: cloud.AzureQueue, Name: testserver.AzuriteAccount + "/launches"}
	if _, err := c.OpenQueue(t.Context(), at); !fault.IsUsage(err) {
		t.Fatalf("with only an endpoint for blobs, got %v", err)
	}
	at.Endpoint = testserver.StartAzuriteQueues(t)
	queue := must(azureQueueService(access, testserver.AzuriteAccount, at.Endpoint)).NewQueueClient("launches")
	must(queue.Create(t.Context(), nil))
	checkQueue(t, queueRig{c, at, func() int { return int(*must(queue.GetProperties(t.Context(), nil)).ApproximateMessagesCount) }})
}

func TestPubSubQueue(t *testing.T) {
	t.Parallel()
	server := pstest.NewServer()
	defer server.Close()
	at := cloud.QueueAddress{Service: cloud.PubSub, Name: "projects/p/subscriptions/millrace", Endpoint: "http://" + server.Addr}
	topic := must(server.GServer.CreateTopic(t.Context(), &pubsubpb.Topic{Name: "projects/p/topics/launches"}))
	must(server.GServer.CreateSubscription(t.Context(), &pubsubpb.Subscription{Name: at.Name, Topic: topic.Name, AckDeadlineSeconds: 60}))
	checkQueue(t, queueRig{Client{cloud.Fixed{}}, at, func() (count int) {
		for _, m := range server.Messages() {
			count += 1 - m.Acks
		}
		return count
	}})
}
