//! Serves MCP as streamable HTTP, to this machine alone and only to those who hold the token.

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue, WWW_AUTHENTICATE};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use pillion_os as os;
use pillion_protocol::wire::MAX_MESSAGE_BYTES;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;

use crate::stateless::StatelessHosts;
use crate::token::{self, Token};
use crate::{Bridge, Options};

const PATH: &str = "/mcp";

/// rmcp checks `Host` against the same names by itself, and `Origin` only when it is given a list.
const LOCAL_ORIGINS: [&str; 3] = ["http://localhost:*", "http://127.0.0.1:*", "http://[::1]:*"];

/// rmcp's five minutes would end the session of an agent that waits for its person.
const IDLE_SESSION: Duration = Duration::from_secs(12 * 60 * 60);

type Response = hyper::Response<BoxBody<Bytes, Infallible>>;

struct Endpoint {
    token: Token,
    mcp: StreamableHttpService<Bridge, LocalSessionManager>,
}

/// Serves until this process is asked to end.
pub async fn serve_http(mut options: Options, port: u16) -> io::Result<()> {
    let token =
        Token::load(options.root.as_ref().map_err(|error| io::Error::other(error.to_string()))?, &options.environment)?;
    // The project's commands and servers get the client's variables.
    options.environment = options.environment.iter().filter(|(name, _)| *name != token::VARIABLE).collect();
    let unusable =
        |cause| io::Error::other(format!("port {port} cannot be used: {cause}. Name another, or 0 for any free one."));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(unusable)?;
    eprintln!("pillion: bearer token in {}", token.place);
    eprintln!("pillion: listening on http://{}{PATH}", listener.local_addr().map_err(unusable)?);
    tokio::select! {
        never = accept(listener, Arc::new(Endpoint::new(options, token))) => match never {},
        asked = os::termination_request() => asked.map_err(|error| io::Error::other(error.to_string())),
    }
}

async fn accept(listener: TcpListener, endpoint: Arc<Endpoint>) -> Infallible {
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Descriptors have run out, or the peer left first. Both pass.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        // A reply is several small writes, and each would wait for the last one's acknowledgement.
        let _ = stream.set_nodelay(true);
        let endpoint = endpoint.clone();
        let service = service_fn(move |request| endpoint.clone().answer(request));
        // With a timer, hyper closes a connection that sends no request.
        tokio::spawn(http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service));
    }
}

impl Endpoint {
    fn new(options: Options, token: Token) -> Endpoint {
        let (options, hosts) = (Arc::new(options), Arc::new(StatelessHosts::default()));
        let bridge =
            move || Ok(Bridge { options: options.clone(), session: OnceLock::new(), stateless: Some(hosts.clone()) });
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(IDLE_SESSION);
        let configuration = StreamableHttpServerConfig::default()
            .with_allowed_origins(LOCAL_ORIGINS)
            .with_max_request_body_bytes(MAX_MESSAGE_BYTES);
        Endpoint { token, mcp: StreamableHttpService::new(bridge, Arc::new(sessions), configuration) }
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Result<Response, Infallible> {
        // Before the token, so that a host which looks for OAuth metadata learns that there is none.
        if request.uri().path().trim_end_matches('/') != PATH {
            return Ok(refusal(StatusCode::NOT_FOUND, "MCP is served at /mcp.\n"));
        }
        let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        if !header.is_some_and(|header| self.token.admits(header)) {
            let advice = "Send `Authorization: Bearer TOKEN`. `pillion mcp --http` says where the token is.\n";
            let mut response = refusal(StatusCode::UNAUTHORIZED, advice);
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer realm=\"pillion\""));
            return Ok(response);
        }
        Ok(self.mcp.handle(request).await)
    }
}

fn refusal(status: StatusCode, advice: &'static str) -> Response {
    let mut response = Response::new(Full::from(advice).boxed());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    response
}
