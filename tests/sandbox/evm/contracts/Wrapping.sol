// What the stand-in routers share: the wrapped coin.
pragma solidity ^0.8.24;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";

interface Wrapped is IERC20 {
    function deposit() external payable;
    function withdraw(uint256 amount) external;
}

abstract contract Wrapping {
    Wrapped internal immutable coin;

    constructor(Wrapped coin_) {
        coin = coin_;
    }

    receive() external payable {}

    function unwrapWETH9(uint256, address to) public payable {
        coin.withdraw(coin.balanceOf(address(this)));
        payable(to).transfer(address(this).balance);
    }

    function pay(address asset, address payer, address to, uint256 amount) internal {
        if (asset != address(coin) || address(this).balance < amount) {
            IERC20(asset).transferFrom(payer, to, amount);
        } else {
            coin.deposit{value: amount}();
            coin.transfer(to, amount);
        }
    }
}
