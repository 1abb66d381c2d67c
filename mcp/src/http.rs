//! Streamable HTTP: the listener, and how it stops.

mod exchange;
mod gate;

use std::{convert::Infallible, io, sync::Arc, time::Duration};

use hyper::{
    Request, Response,
    body::{Body, Bytes, Incoming},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::{TokioIo, TokioTimer};
use semloop_contracts::Result;
use tokio::net::{TcpListener, TcpStream};

use self::exchange::Endpoint;
pub use self::gate::{Barred, Gate, Token};
use crate::{
    ToolSet,
    server::{Server, stopped},
};

/// How long cancelled calls get to roll back before the process ends without them.
const SHUTDOWN_PATIENCE: Duration = Duration::from_secs(10);
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

/// What answers the requests that reach a listener.
pub trait Site: Send + Sync + 'static {
    type Body: Body<Data = Bytes, Error = Infallible> + Send;
    /// Where a client starts.
    const PATH: &'static str;

    fn answer(&self, request: Request<Incoming>) -> impl Future<Output = Response<Self::Body>> + Send;
}

/// Serves MCP at `/mcp` until Ctrl-C or SIGTERM.
pub fn serve_http(tools: Arc<dyn ToolSet>, listener: std::net::TcpListener, gate: Gate) -> Result<()> {
    let served = serve_site(Endpoint::new(Server::new(tools.clone()), gate), listener);
    // The last reference, which closes the document.
    drop(tools);
    served
}

/// Serves until Ctrl-C or SIGTERM.
pub fn serve_site(site: impl Site, listener: std::net::TcpListener) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build().map_err(stopped)?;
    let served = runtime.block_on(listen(Arc::new(site), listener));
    // Dropping the tasks cancels their calls.
    runtime.shutdown_timeout(SHUTDOWN_PATIENCE);
    served.map_err(stopped)
}

async fn listen<S: Site>(site: Arc<S>, listener: std::net::TcpListener) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;
    let mut stop = std::pin::pin!(stop_signal()?);
    tracing::info!("listening on http://{}{}", listener.local_addr()?, S::PATH);
    loop {
        tokio::select! {
            () = &mut stop => break,
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => drop(tokio::spawn(converse(stream, site.clone()))),
                // Usually out of file descriptors, which passes.
                Err(error) => {
                    tracing::warn!("a connection was not accepted: {error}");
                    tokio::time::sleep(ACCEPT_RETRY).await;
                }
            },
        }
    }
    tracing::info!("stopping");
    Ok(())
}

async fn converse(stream: TcpStream, site: Arc<impl Site>) {
    // Otherwise each event of a stream waits for the one before to be acknowledged.
    let _ = stream.set_nodelay(true);
    let service = service_fn(|request| async { Ok::<_, Infallible>(site.answer(request).await) });
    // With a timer, hyper closes a connection that sends no headers for 30 seconds.
    let connection = http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service);
    if let Err(error) = connection.await {
        tracing::debug!("a connection ended: {error}");
    }
}

/// The signals are caught from this call on, not from the first poll.
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let (mut interrupt, mut terminate) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) = (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
